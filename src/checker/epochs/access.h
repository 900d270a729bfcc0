/* Whether an operation, a flush or a sync has the epoch that it needs. */
#pragma once

#include "state/window.h"

/* The inline tests accept the common, correct calls. If one refuses, call the check below it. */

INLINE bool operation_is_in_epoch(struct window *window, int target, bool with_request) {
    if (UNLIKELY(!window_has_rank(window, target)))
        return false;
    if (lock_table_covers(&window->locks, target))
        return true;
    return !with_request &&
           (load_relaxed(window->fence) == FENCE_CONFIRMED || window_start_covers(window, target));
}

INLINE bool operation_confirms_fence(const struct window *window, int target) {
    return window_has_rank(window, target) && window_fence_is_unconfirmed(window);
}

/* Returns whether the operation belongs to an epoch. */
bool check_operation(struct window *window, struct callsite call, int64_t target,
                     bool with_request);

/* No rule so far tells MPI_Win_flush from MPI_Win_flush_local. */
INLINE bool flush_is_in_epoch(struct window *window, enum call call, int target) {
    (void)call;
    return window_has_rank(window, target) && lock_table_covers(&window->locks, target);
}

void check_flush(struct window *window, struct callsite call, int64_t target);

/* For flush_all, flush_local_all and sync. */
void check_passive(struct window *window, struct callsite call);

/* Returns whether the target is a rank of the window or MPI_PROC_NULL. */
bool check_target(struct window *window, struct callsite call, int64_t target);
