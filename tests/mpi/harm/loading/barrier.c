/* A library whose constructor relies on an earlier one having started MPI. */
#include <mpi.h>

__attribute__((constructor)) static void meet(void) {
    MPI_Barrier(MPI_COMM_WORLD);
}
