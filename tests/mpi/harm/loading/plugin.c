/* Steps for a host that opens this library. */
#include "plugin.h"

#include <stddef.h>

static int (*const volatile fence_in_table)(int, MPI_Win) = MPI_Win_fence;

void fence(MPI_Win win) {
    fence_in_table(0, win);
}

void put(MPI_Win win) {
    static const int value = 7;
    MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win); // site: put
}

long size_of_second_segment(MPI_Win win) {
    MPI_Aint size = 0;
    int unit = 0;
    int *cells = NULL;
    MPI_Win_shared_query(win, 1, &size, &unit, &cells);
    return size;
}

void faulty_job(void) {
    int *cells = NULL;
    MPI_Win win;
    MPI_Init(NULL, NULL);
    MPI_Win_allocate(64, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    put(win);
    fence(win);
    fence(win);
    MPI_Win_free(&win);
    MPI_Finalize();
}
