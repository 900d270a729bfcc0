/* Chooses a new window's implementation. */
#pragma once

#include "state/window_implementation.h"

/* Collective. Carries out the call that makes call->window, and gives that its implementation, also
 * if the call fails. */
int implementation_create(struct call_context *call, const struct window_request *request);
