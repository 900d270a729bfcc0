/* The library's passive-target calls, with ALL_TARGETS standing for their _all forms. */
#pragma once

#include "mpi/library.h"
#include "state/locks.h"

INLINE int onward_lock(MPI_Win win, int target, bool exclusive, int assertion) {
    if (target == ALL_TARGETS)
        return onward.Win_lock_all(assertion, win);
    return onward.Win_lock(exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, assertion,
                           win);
}

INLINE int onward_unlock(MPI_Win win, int target) {
    return target == ALL_TARGETS ? onward.Win_unlock_all(win) : onward.Win_unlock(target, win);
}

INLINE int onward_flush(MPI_Win win, int target, bool remotely) {
    if (target == ALL_TARGETS)
        return remotely ? onward.Win_flush_all(win) : onward.Win_flush_local_all(win);
    return remotely ? onward.Win_flush(target, win) : onward.Win_flush_local(target, win);
}
