/* A tool that keeps rank 1 in MPI_Init long after the others. */
#include <mpi.h>
#include <unistd.h>

int MPI_Init(int *argc, char ***argv) {
    int error = PMPI_Init(argc, argv);
    int rank = 0;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        sleep(6);
    return error;
}
