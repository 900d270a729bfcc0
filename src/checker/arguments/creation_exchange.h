/* The ranks of a new window learn each other's sizes and units, and compare their info keys. */
#pragma once

#include "state/window_implementation.h"

/* Collective, once the library has made the window. */
void exchange_creation_arguments(struct window *window, const struct window_request *request);
