/* On 3 ranks: in turn, each rank puts to its right neighbour and to its left one. It should expose
 * its window to the other side, and exposes it to the side that it puts to. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, ranks, *cell;
    MPI_Group world, sides[2];
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    const int neighbours[2] = {(rank + 1) % ranks, (rank + ranks - 1) % ranks};
    for (int side = 0; side < 2; side++)
        MPI_Group_incl(world, 1, &neighbours[side], &sides[side]);
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);

    for (int step = 0; step < 4; step++) {
        const int to = step % 2;
        MPI_Win_post(sides[to], 0, win);
        MPI_Win_start(sides[to], 0, win);
        MPI_Put(&rank, 1, MPI_INT, neighbours[to], 0, 1, MPI_INT, win);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    }
    if (rank == 0)
        printf("rank 0 has last heard from rank %d\n", *cell);

    MPI_Win_free(&win);
    return MPI_Finalize();
}
