/* Locks, flushes and MPI_Win_sync. All but the handlers need the race lock. */
#pragma once

#include "checker/races/mpi/window.h"

call_handler observe_lock, observe_unlock, observe_flush, observe_sync;

void join_lock_all(struct race_window *window, struct target *target);

/* An operation has gone to the target. */
INLINE void note_use(struct race_window *window, struct target *target) {
    if (UNLIKELY(!target->lock.holds) && window->all.holds)
        join_lock_all(window, target);
}

/* The request of the operation with that step has completed. */
void complete_request(struct thread_state *thread, uint64_t window, int target, uint64_t issued,
                      struct callsite call);
