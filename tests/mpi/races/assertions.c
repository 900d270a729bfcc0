/* Assertions that only the order of other ranks' calls, or the window's content, shows false. */
#include "races/common.h"

#define VISIT(type, assertion, cell)                                                               \
    (MPI_Win_lock(type, 1, assertion, win), READ(1, cell), MPI_Win_unlock(1, win))

static void nocheck(void) {
    ON(0, VISIT(MPI_LOCK_EXCLUSIVE, MPI_MODE_NOCHECK, 0));
    MPI_Barrier(WORLD);
    ON(1, VISIT(MPI_LOCK_EXCLUSIVE, 0, 0));
    MPI_Barrier(WORLD);
    VISIT(MPI_LOCK_SHARED, MPI_MODE_NOCHECK, 0);
    MPI_Barrier(WORLD);
    ON(0, VISIT(MPI_LOCK_SHARED, MPI_MODE_NOCHECK, 0)); // site: unchecked
    ON(1, VISIT(MPI_LOCK_EXCLUSIVE, 0, 8)); // expect: error nocheck-lock-conflict with=unchecked
    MPI_Barrier(WORLD);
}

static void noput(void) {
    MPI_Win_fence(rank == 1 ? MPI_MODE_NOPUT : 0, win);
    ON(0, READ(1, 0));
    ON(1, WRITE(0, 0));
    MPI_Win_fence(0, win);
    ON(0, WRITE(1, 0));
    MPI_Win_fence(rank == 1 ? MPI_MODE_NOPUT : 0, win); // site: fence
    ON(0, WRITE(1, 0)); // expect: error noput-violated with=fence ranks=0,1
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

    if (rank == 1) {
        MPI_Win_post(group_of(0), MPI_MODE_NOPUT, win);
        MPI_Win_wait(win);
        MPI_Win_post(group_of(0), MPI_MODE_NOPUT, win); // site: post
        MPI_Win_wait(win);
    } else {
        MPI_Win_start(group_of(1), 0, win);
        FETCH_AT(1, 0);
        MPI_Win_complete(win);
        MPI_Win_start(group_of(1), 0, win);
        COMBINE(1, 0, MPI_SUM); // expect: error noput-violated with=post
        MPI_Win_complete(win);
    }
}

static void nostore(void) {
    MPI_Win_fence(0, win);
    cells[9]++;
    MPI_Win_fence(0, win);
    WRITE(peer, 16);
    MPI_Win_fence(MPI_MODE_NOSTORE, win); // site: last
    if (rank == 1)
        cells[9]++;
    // expect: error nostore-violated also=last ranks=1 message="byte 72"
    MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOSUCCEED, win);
}

SCENARIO(true_and_false) {
    // run: checks=races
    // run: checks=races hosts=2 window=create
    nocheck();
    noput();
    nostore();
}
