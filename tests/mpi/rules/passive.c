/* Misuse of locks and flushes by one thread. What precedes the blamed line is its near miss. */
#include "support/scenario.h"

// run: halt

SCENARIO(unlock_twice) {
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    MPI_Win_unlock(peer, win);
    MPI_Win_unlock(peer, win); // expect: error unlock-without-lock
}

SCENARIO(unlock_another_target) {
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    MPI_Win_unlock(rank, win); // expect: error unlock-without-lock
}

SCENARIO(unlock_closes_lock_all) {
    MPI_Win_lock_all(0, win);
    MPI_Win_unlock(peer, win); // expect: error unlock-without-lock
}

THREADED_SCENARIO(unlock_all_closes_lock) {
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    MPI_Win_unlock_all(win); // expect: error unlock-without-lock
}

SCENARIO(lock_type_and_rank_swapped) {
    MPI_Win_lock(0, MPI_LOCK_SHARED % ranks, 0, win); // expect: error lock-type-invalid
}

SCENARIO(lock_beyond_the_last_rank) {
    MPI_Win_lock(MPI_LOCK_SHARED, ranks - 1, 0, win);
    MPI_Win_lock(MPI_LOCK_SHARED, ranks, 0, win); // expect: error rank-invalid
}

SCENARIO(unlock_far_beyond_the_last_rank) {
    MPI_Win_unlock(1 << 30, win); // expect: error rank-invalid
}

SCENARIO(flush_far_beyond_the_last_rank) {
    MPI_Win_lock_all(0, win);
    MPI_Win_flush(1 << 30, win); // expect: error rank-invalid
}

SCENARIO(lock_twice_with_no_fixup) {
    // run: halt fixups=none
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win); // site: first
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win); // expect: error lock-duplicate also=first
}

SCENARIO(each_flush_without_a_lock) {
    // run: ranks=2
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_flush(peer, win);       // expect: error flush-outside-passive
    MPI_Win_flush_all(win);         // expect: error flush-outside-passive
    MPI_Win_flush_local(peer, win); // expect: error flush-outside-passive
    MPI_Win_flush_local_all(win);   // expect: error flush-outside-passive
}

/* The runner enforces here, so these also show that a warning does not fail a job. */
SCENARIO(warnings) {
    // run: ranks=2
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    MPI_Win_flush(peer, win);
    MPI_Win_flush_all(win);
    MPI_Win_sync(win);
    MPI_Win_flush(rank, win); // expect: warning flush-unlocked-target
    MPI_Win_unlock(peer, win);
    MPI_Win_sync(win); // expect: warning sync-outside-passive
}

SCENARIO(repeats_on_one_rank) {
    // run: ranks=3
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = 0; rank == 1 && i < 1000; i++)
        MPI_Win_flush_all(win); // expect: error flush-outside-passive count=1000 ranks=1
}
