/* A start or post that never finds its partner. On two hosts ORIGIN and TARGET are apart. */
#include "support/scenario.h"

// expect: note shared-not-shareable repaired at=shared_window across-hosts optional

enum { ORIGIN = 1, TARGET = 2, LEGAL_EPOCHS = 100 };

static void legal_epochs(void) {
    for (int epoch = 0; epoch < LEGAL_EPOCHS; epoch++) {
        if (rank == TARGET) {
            MPI_Win_post(group_of(ORIGIN), 0, win); // site: last_post
            MPI_Win_wait(win);
        } else if (rank == ORIGIN) {
            MPI_Win_start(group_of(TARGET), 0, win); // site: last_start
            ADD(TARGET);
            MPI_Win_complete(win);
        }
    }
    CHECK(rank != TARGET || cells[0] == LEGAL_EPOCHS);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The assertion keeps the library from waiting, so only the end can show the mistake. On MPICH
 * our window waits for another host all the same. */
static void start_unawaited(MPI_Group targets) {
    MPI_Win_start(targets, MPI_MODE_NOCHECK, win); // site: unawaited
    MPI_Win_complete(win);
}

/* Open MPI crashes if it reads the stray complete during the free, or after it. */
static void let_complete_arrive(int origin, int target) {
    for (int trip = 0; trip < 2 && (rank == origin || rank == target); trip++)
        MPI_Sendrecv(NULL, 0, MPI_LONG, origin + target - rank, 0, NULL, 0, MPI_LONG,
                     origin + target - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

SCENARIO(start_left_over_at_free) {
    // skip: mpich3 window=allocate: hangs in MPI_Win_free after a stray complete
    // run: ranks=4
    // run: ranks=4 window=shared
    // run: ranks=4 hosts=2
    // run: ranks=4 hosts=2 window=shared mpi=openmpi
    // expect: error pscw-unmatched at=unawaited also=last_post ranks=1,2
    legal_epochs();
    if (rank == ORIGIN)
        start_unawaited(group_of(TARGET));
    let_complete_arrive(ORIGIN, TARGET);
}

/* MPICH 4.0.2 aborts in MPI_Finalize if a window of its own was not freed. */
SCENARIO(start_left_over_at_finalize) {
    // run: ranks=4 halt
    // run: ranks=4 window=shared
    // run: ranks=4 hosts=2 halt
    // expect: error pscw-unmatched at=unawaited also=last_post ranks=1,2
    // expect: note win-leaked anywhere
    legal_epochs();
    if (rank == ORIGIN)
        start_unawaited(group_of(TARGET));
    MPI_Finalize();
}

SCENARIO(target_never_posted_and_has_another_rank_in_the_window) {
    // skip: mpich3: hangs in MPI_Win_free after a stray complete
    // run: ranks=4 window=none
    // run: ranks=4 window=none hosts=2
    // expect: error pscw-unmatched at=unawaited ranks=0,2 window=made
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, rank == 1 ? MPI_UNDEFINED : 0, -rank, &reversed);
    if (rank == 1)
        return;
    MPI_Win_allocate(64, sizeof(long), MPI_INFO_NULL, reversed, &cells, &win); // site: made
    if (rank == 0)
        start_unawaited(group_of(2));
    let_complete_arrive(0, 2);
}

SCENARIO(post_awaits_a_rank_in_free) {
    // run: ranks=4 deadlock
    // run: ranks=4 deadlock hosts=2 window=shared mpi=mpich
    legal_epochs();
    if (rank == TARGET) {
        // expect: error pscw-unmatched also=last_start ranks=1,2
        MPI_Win_post(group_of(ORIGIN), 0, win);
        MPI_Win_wait(win); // expect: error deadlock anywhere ranks=1,2
    }
}

SCENARIO(start_awaits_a_rank_in_finalize) {
    // run: ranks=4 deadlock window=shared
    // run: ranks=4 deadlock hosts=2 mpi=openmpi
    // expect: error deadlock anywhere ranks=1,2
    // expect: note win-leaked anywhere
    legal_epochs();
    if (rank == ORIGIN) {
        // expect: error pscw-unmatched also=last_post ranks=1,2
        MPI_Win_start(group_of(TARGET), 0, win);
        ADD(TARGET);
        MPI_Win_complete(win);
    }
    MPI_Finalize();
}
