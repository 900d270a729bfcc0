/* What is still reported when the job or the memory ends early. */
#include "races/common.h"

#include <unistd.h>

SCENARIO(before_abort) {
    // run: checks=races aborts
    MPI_Win_lock_all(0, win);
    TURN(1); // site: completed
    ON(1, (WRITE(0, BLOCK), MPI_Win_flush(0, win)));
    if (rank == 0) {
        /* This fixes the timing, and a block is too long to give order as a flag. */
        for (int found; !((volatile long *)cells)[BLOCK];)
            MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
        WRITE(0, 0); // expect: error race-rma with=completed
        MPI_Abort(WORLD, 1);
        pause(); /* Newer MPICH may return, and leave the rest to its launcher. */
    }
    MPI_Barrier(WORLD);
}

SCENARIO(capped) {
    // run: checks=races race-memory=1 window=none
    // expect: note races-capped anywhere several
    enum { SCATTERED = 20000 };
    MPI_Win_allocate(sizeof(long) * 2 * SCATTERED, sizeof(long), MPI_INFO_NULL, WORLD, &cells,
                     &win);
    MPI_Win_lock_all(0, win);
    for (int round = 0; round < 2; round++) { /* What is forgotten must not come back as a race. */
        for (int cell = 0; rank == round && cell < 2 * SCATTERED; cell += 2)
            MPI_Put(ones, 1, MPI_LONG, 0, cell, 1, MPI_LONG, win);
        settle();
    }
    TURN(rank); // expect: error race-rma with=itself
    MPI_Win_unlock_all(win);
}
