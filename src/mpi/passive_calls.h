/* The library's passive-target calls, with ALL_TARGETS standing for their _all forms. */
#pragma once

#include "mpi/library.h"
#include "state/locks.h"

INLINE int next_lock(MPI_Win win, int target, bool exclusive, int assertion) {
    if (target == ALL_TARGETS)
        return next_layer.Win_lock_all(assertion, win);
    return next_layer.Win_lock(exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, assertion,
                               win);
}

INLINE int next_unlock(MPI_Win win, int target) {
    return target == ALL_TARGETS ? next_layer.Win_unlock_all(win)
                                 : next_layer.Win_unlock(target, win);
}

INLINE int next_flush(MPI_Win win, int target, bool remotely) {
    if (target == ALL_TARGETS)
        return remotely ? next_layer.Win_flush_all(win) : next_layer.Win_flush_local_all(win);
    return remotely ? next_layer.Win_flush(target, win) : next_layer.Win_flush_local(target, win);
}
