/* A legal program on which MPICH deadlocks, with or without rmaguard. Each target grants in the
 * order of arrival, so two lock_alls can each stand behind a writer that waits for the other. */
#include "soak/common/load.h"

UNSTARTED_SCENARIO(the_hint_points_to_the_library) {
    // run: deadlock ranks=64 mpi=mpich
    // skip: mpich3,mpich5,mvapich4: it was seen on MPICH 4
    // expect: error deadlock anywhere hint="the library may be at fault"
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Win_allocate(sizeof(long), 1, MPI_INFO_NULL, WORLD, &(long *){NULL}, &win);
    for (int round = 0; round < 2000; round++) {
        MPI_Barrier(WORLD);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
        MPI_Win_unlock(rank, win);
        MPI_Win_lock_all(0, win);
        MPI_Win_unlock_all(win);
    }
}
