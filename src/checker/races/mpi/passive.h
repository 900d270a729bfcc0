/* Locks, flushes and MPI_Win_sync. All but the handlers need the race lock. */
#pragma once

#include "checker/races/mpi/window.h"

call_handler observe_lock, observe_unlock, observe_flush, observe_sync;

/* Begins the epoch of the window's lock_all at that target. */
void join_lock_all(struct race_window *window, struct target *target);

/* The request of the operation with that step has completed. */
void complete_request(struct thread_state *thread, uint64_t window, int target, uint64_t issued,
                      struct callsite call);
