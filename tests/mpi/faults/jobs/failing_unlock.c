/* Stands for a library whose MPI_Win_unlock_all returns the error class in UNLOCK_ERROR. */
#include <mpi.h>
#include <stdlib.h>

int MPI_Win_unlock_all(MPI_Win win) {
    const char *error = getenv("UNLOCK_ERROR");
    PMPI_Win_unlock_all(win);
    return error ? (int)strtol(error, NULL, 10) : MPI_SUCCESS;
}
