/* A job that rmaguard ends does end. */
#include "support/scenario.h"

#include <stdlib.h>
#include <unistd.h>

static void never_return(void) {
    for (;;)
        pause();
}

SCENARIO(behind_a_stuck_exit_handler) {
    // run: halt ranks=1 window=create mpi=mpich
    // run: halt
    // expect: error unlock-without-lock at=mistake ranks=0
    if (rank == 0) {
        CHECK(atexit(never_return) == 0);
        MPI_Win_unlock(0, win); // site: mistake
    }
    MPI_Barrier(MPI_COMM_WORLD);
}
