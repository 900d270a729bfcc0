/* Each rank reads a number from the next. Take out the MPI_Wait to see the test fail: the program
 * still gets the right number, but breaks the standard. */
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, ranks, *mine, theirs;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
    *mine = rank;
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

    int next = (rank + 1) % ranks;
    MPI_Request request;
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    MPI_Rget(&theirs, 1, MPI_INT, next, 0, 1, MPI_INT, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(next, win);

    MPI_Win_free(&win);
    MPI_Finalize();
    return theirs == next ? 0 : 1;
}
