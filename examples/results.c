/* Each rank stores its results in a table on rank 0, and the last rank prints their sum.
 * The program has two mistakes, which docs/tutorial.md finds and mends. */
#include <mpi.h>
#include <stdio.h>

enum { ROW = 4 };

static MPI_Win win;

static void table_store(int row, const double *values) {
    MPI_Put(values, ROW, MPI_DOUBLE, 0, row, ROW, MPI_DOUBLE, win);
    MPI_Win_flush_local(0, win);
}

static void table_load(int row, double *values) {
    MPI_Get(values, ROW, MPI_DOUBLE, 0, row, ROW, MPI_DOUBLE, win);
    MPI_Win_flush(0, win);
}

int main(int argc, char **argv) {
    int rank, ranks;
    double *table, values[ROW] = {1, 2, 3, 4}, sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const MPI_Aint size = rank == 0 ? ranks * (MPI_Aint)sizeof values : 0;
    MPI_Win_allocate(size, sizeof values, MPI_INFO_NULL, MPI_COMM_WORLD, &table, &win);
    MPI_Win_lock_all(0, win);

    table_store(rank + 1, values);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int row = 0; row < ranks && rank == ranks - 1; row++) {
        table_load(row, values);
        for (int i = 0; i < ROW; i++)
            sum += values[i];
    }
    if (rank == ranks - 1)
        printf("the sum is %g\n", sum);

    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
