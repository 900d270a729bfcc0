/* A correct program: rank 0 claims a word of its own window with a compare-and-swap. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static _Alignas(16) long owner;
    const long nobody = 0, me = 1;
    long before = -1;
    int rank;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(&owner, sizeof owner, sizeof owner, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Compare_and_swap(&me, &nobody, &before, MPI_LONG, 0, 0, win);
        MPI_Win_unlock(0, win);
        printf("the word was %ld\n", before);
    }
    MPI_Win_free(&win);
    return MPI_Finalize();
}
