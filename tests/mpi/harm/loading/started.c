/* Leaves a file for each rank that has got through MPI_Init, whatever MPI_Finalize then does. */
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int rank = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE *file = fopen(rank ? "started-1" : "started-0", "w");
    if (!file || fclose(file) != 0)
        return 1;
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
