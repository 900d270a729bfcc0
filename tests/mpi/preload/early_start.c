/* A library that starts MPI in its constructor, which runs before rmaguard's. */
#include <mpi.h>
#include <stddef.h>

__attribute__((constructor)) static void start_mpi_early(void) {
    MPI_Init(NULL, NULL);
}
