/* A program that ends because of its race, before any further MPI call. */
// run: checks=memory aborts mpi=mpich
#include "memory/common/accesses.h"

#include <stdlib.h>

static long got;

SCENARIO(by_abort) {
    MPI_Win_fence(0, win);
    if (rank == 0) {
        GET_INTO(got, 0);
        LOAD(got); // expect: error result-buffer-accessed
        abort();
    }
    MPI_Barrier(WORLD);
}

SCENARIO(by_exit) {
    MPI_Win_fence(0, win);
    if (rank == 0) {
        GET_INTO(got, 0);
        STORE(got, 1); // expect: error result-buffer-accessed
        exit(EXIT_FAILURE);
    }
    MPI_Barrier(WORLD);
}
