/* A rank goes away in an epoch that the others wait for. Its finding stays, and the job ends. */
// run: aborts
// run: aborts window=shared checks=races
// run: aborts ranks=4 hosts=2 window=shared
// expect: note shared-not-shareable repaired anywhere across-hosts optional
// expect: error unlock-without-lock at=mistake
#include "soak/common/load.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Returns on the rank that holds the lock. */
static void hold_up_the_others(void) {
    if (rank == 0) {
        MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
        MPI_Win_unlock(peer, win); // site: mistake
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        ADD(0);
    }
    MPI_Barrier(WORLD);
    if (rank == 0)
        return;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    ADD(0);
    MPI_Win_unlock(0, win);
    CHECK(!"the lock is never granted");
}

SCENARIO(killed) {
    // skip: mpich3 hosts=2: the other host's calls may fail before the launcher ends it
    hold_up_the_others();
    raise(SIGKILL);
}

SCENARIO(aborted) {
    hold_up_the_others();
    MPI_Abort(WORLD, 3);
    pause(); /* Newer MPICH may return, and leave the rest to its launcher. */
}

SCENARIO(exits) {
    // skip: mpich3 hosts=2: its launcher may leave the other host running
    hold_up_the_others();
    exit(3);
}
