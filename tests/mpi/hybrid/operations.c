/* Every operation and synchronisation reaches every rank of a shared window that spans hosts. */
#include "support/operations.h"
#include "support/scenario.h"

// run: window=shared ranks=4 hosts=2
// run: window=shared ranks=6 hosts=3 round-robin
// run: window=shared ranks=2 hosts=2
// expect: note shared-not-shareable repaired at=shared_window

SCENARIO(under_every_epoch) {
    for (enum epoch epoch = FENCE; epoch < EPOCH_KINDS; epoch++)
        exercise_operations(epoch);
}

SCENARIO(near_and_far_updates_are_atomic_together) {
    // run: window=shared ranks=4 hosts=2
    enum { ROUNDS = 300 };
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < ROUNDS; i++) {
        long before = 0;
        ADD(0);
        MPI_Fetch_and_op(&one, &before, MPI_LONG, 0, 0, MPI_SUM, win);
        MPI_Win_flush(0, win);
    }
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == (rank == 0 ? 2L * ROUNDS * ranks : 0));
}

SCENARIO(rules_still_apply) {
    // run: window=shared ranks=4 hosts=2 halt
    MPI_Win_lock(MPI_LOCK_SHARED, rank ^ 2, 0, win);
    PUT(rank ^ 2);
    PUT(rank ^ 1); // expect: error op-wrong-target window=shared_window
}
