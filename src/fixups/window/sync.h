/* Synchronisation on a shared window. On one host it is ours alone. Across hosts the library's
 * comes first; but that knows nothing of direct access, and may return before access is granted, so
 * ours is added for the ranks of this host. Targets are valid ranks or ALL_TARGETS. */
#pragma once

#include "fixups/window/window.h"
#include "mpi/passive_calls.h"
#include "mpi/progress.h"
#include "state/members.h"

int shared_fence(struct shared_window *shared, int assertion);
int shared_post(struct shared_window *shared, MPI_Group group, int assertion,
                const struct members *origins);
int shared_start(struct shared_window *shared, MPI_Group group, int assertion,
                 const struct members *targets);
int shared_complete(struct shared_window *shared, const struct members *targets);
int shared_wait(struct shared_window *shared, const struct members *origins);
int shared_test(struct shared_window *shared, const struct members *origins, int *done);

/* Each of the inline functions below has the case that is all ours, and calls these for the rest.
 */
int shared_lock_across_hosts(struct shared_window *shared, int target, bool exclusive,
                             int assertion);
int shared_unlock_with_library(struct shared_window *shared, int target);
int shared_flush_with_library(struct shared_window *shared, int target, bool remotely);

INLINE void lock_segment(struct segment *segment, bool exclusive, bool nocheck) {
    if (!nocheck)
        fair_lock_acquire(segment->lock, exclusive);
    segment->held = nocheck ? LOCK_UNCHECKED : exclusive ? LOCK_EXCLUSIVE : LOCK_SHARED;
}

INLINE void unlock_segment(struct segment *segment) {
    if (segment->held != LOCK_UNCHECKED)
        fair_lock_release(segment->lock, segment->held == LOCK_EXCLUSIVE);
}

INLINE int shared_lock(struct shared_window *shared, int target, bool exclusive, int assertion) {
    if (UNLIKELY(shared->spans_hosts))
        return shared_lock_across_hosts(shared, target, exclusive, assertion);
    bool nocheck = assertion & MPI_MODE_NOCHECK;
    if (nocheck)
        observe_direct_access();
    if (target != ALL_TARGETS)
        lock_segment(&shared->segments[target], exclusive, nocheck);
    for (int rank = 0; target == ALL_TARGETS && rank < shared->size; rank++)
        lock_segment(&shared->segments[rank], false, nocheck);
    return MPI_SUCCESS;
}

INLINE void unlock_segments(struct shared_window *shared, int target) {
    if (target != ALL_TARGETS)
        unlock_segment(&shared->segments[target]);
    for (int rank = 0; target == ALL_TARGETS && rank < shared->size; rank++)
        unlock_segment(&shared->segments[rank]);
}

INLINE int shared_unlock(struct shared_window *shared, int target) {
    complete_direct_access();
    if (UNLIKELY(load_relaxed(shared->needs_library)))
        return shared_unlock_with_library(shared, target);
    unlock_segments(shared, target);
    return progress_now_and_then();
}

INLINE int shared_flush(struct shared_window *shared, int target, bool remotely) {
    if (remotely)
        complete_direct_access();
    else
        observe_direct_access();
    if (UNLIKELY(load_relaxed(shared->needs_library)))
        return shared_flush_with_library(shared, target, remotely);
    return progress_now_and_then();
}

INLINE int shared_sync(struct shared_window *shared) {
    complete_direct_access();
    int error = shared->spans_hosts ? next_layer.Win_sync(shared->handle) : MPI_SUCCESS;
    return error ? error : progress_now_and_then();
}
