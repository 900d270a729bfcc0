/* The implementation of a shared window whose ranks are all on one host. The library allocates the
 * memory; operations and synchronisation are ours. */
#pragma once

#include "state/window_implementation.h"

/* As implementation_create, once shared_prepare has given the window its `shared`. */
int one_host_create(struct call_context *call, const struct window_request *request);
