/* The library's window behind one that is served on one host. It is over the same memory, so that
 * the library can carry out whatever we cannot.
 *
 * For MPI_Win_allocate on several ranks it is a shared window, since only that tells where the
 * other ranks' segments are. */
#pragma once

#include "fixups/window/window.h"

/* Why this rank's library cannot make such a window, if it cannot. */
enum obstacle handle_obstacle(enum flavor flavor, const struct window_request *request);

/* Collective. Carries out the program's call, and completes call->window->shared. */
int handle_create(struct call_context *call, const struct window_request *request);
