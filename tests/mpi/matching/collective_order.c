/* Ranks that disagree on the order of creation, fence and free. Whether the library then hangs is
 * its own affair; the runs that name one MPI spare the other the seconds that a hang takes. */
#include "support/scenario.h"

// expect: note shared-not-shareable repaired at=shared_window across-hosts optional
// expect: error deadlock anywhere optional

enum { MANY = 100 };

static MPI_Win second;

static void create_second(void) {
    void *base = NULL;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &second); // site: create
}

SCENARIO(fence_against_free) {
    // run: halt
    // run: halt window=shared mpi=mpich
    // run: halt hosts=2 mpi=mpich
    // run: halt hosts=2 window=shared
    for (int i = 0; i < MANY; i++)
        MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Win_fence(0, win); // expect: error collective-mismatch also=free ranks=0,1
    MPI_Win_free(&win);        // site: free
}

SCENARIO(fence_against_creation) {
    // run: deadlock
    if (rank == 1)
        create_second();
    MPI_Win_fence(0, win); // expect: error collective-mismatch also=create ranks=0,1
    if (rank == 0)
        create_second();
    MPI_Win_free(&second);
}

SCENARIO(fences_in_opposite_order) {
    // run: halt window=shared
    // run: halt hosts=2 mpi=openmpi
    create_second();
    if (rank == 1)
        MPI_Win_fence(0, second); // site: other
    MPI_Win_fence(0, win);        // expect: error collective-mismatch also=other ranks=0,1
    if (rank == 0)
        MPI_Win_fence(0, second);
    MPI_Win_free(&second);
}

SCENARIO(frees_in_opposite_order) {
    // run: halt
    create_second();
    if (rank == 1)
        MPI_Win_free(&second); // site: other
    MPI_Win_free(&win);        // expect: error collective-mismatch also=other ranks=0,1
    if (rank == 0)
        MPI_Win_free(&second);
}
