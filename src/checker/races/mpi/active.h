/* Fence, and post, start, complete and wait. An origin delivers its accesses before the call that
 * ends its epoch, so that they are there before any of the next epoch's. */
#pragma once

#include "checker/races/mpi/window.h"

call_handler observe_active;

/* For a window that its ranks have freed. An epoch with no operations does not wait for its post's
 * clock, which was sent before the window's end. Needs the race lock. */
void discard_unread_posts(const struct race_window *window);
