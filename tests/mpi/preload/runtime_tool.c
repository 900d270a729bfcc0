/* A runtime that hooks MPI's start and end through the profiling interface. With HAS_SERVER set,
 * it keeps rank 1 for itself. */
#include <mpi.h>
#include <stdlib.h>

MPI_Win runtime_window = MPI_WIN_NULL;

static int servers;

int MPI_Init(int *argc, char ***argv) {
    int rank = 0;
    const int error = PMPI_Init(argc, argv);
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    servers = getenv("HAS_SERVER") != NULL;
    if (servers && rank == 1) {
        PMPI_Finalize();
        exit(0);
    }
    return error;
}

int MPI_Comm_size(MPI_Comm comm, int *size) {
    const int error = PMPI_Comm_size(comm, size);
    *size -= comm == MPI_COMM_WORLD ? servers : 0;
    return error;
}

int MPI_Finalize(void) {
    if (runtime_window != MPI_WIN_NULL) {
        MPI_Win_unlock_all(runtime_window);
        MPI_Win_free(&runtime_window);
    }
    return PMPI_Finalize();
}
