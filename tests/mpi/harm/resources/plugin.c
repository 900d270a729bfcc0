/* Built twice, as old.so and new.so, which then have their calls at the same offsets. */
#include <mpi.h>
#include <stddef.h>

__attribute__((visibility("default"))) void make_window(MPI_Win *win);
__attribute__((visibility("default"))) void overrun(MPI_Win win);

void make_window(MPI_Win *win) {
    int *cells = NULL;
    MPI_Win_allocate(64, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, win);
    MPI_Win_set_errhandler(*win, MPI_ERRORS_RETURN);
}

void overrun(MPI_Win win) {
    static int value;
    MPI_Win_fence(0, win);
    MPI_Put(&value, 1, MPI_INT, 0, 16, 1, MPI_INT, win); // site: overrun
    MPI_Win_fence(0, win);
}
