/* Jobs that the Python tests of this folder watch from outside. */
#include "support/scenario.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MEGABYTE = 1 << 20 };

static int allocate(MPI_Aint size) {
    const int code = MPI_Win_allocate_shared(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    if (code == MPI_SUCCESS)
        memset(cells, 1, (size_t)size);
    return error_class(code);
}

/* For a /dev/shm of 64 MB. Only the last rank asks for too much. */
SCENARIO(too_large_then_small) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK(allocate(rank == ranks - 1 ? 100 * MEGABYTE : 8) == MPI_ERR_NO_MEM);
    /* Together these fit only if each is given back. */
    for (int i = 0; i < 10; i++) {
        CHECK(allocate(4L * MEGABYTE) == MPI_SUCCESS);
        MPI_Win_free(&win);
    }
    printf("rank %d is done\n", rank);
}

SCENARIO(killed_with_a_window) {
    allocate(16L * MEGABYTE);
    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d has its window\n", rank);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    raise(SIGKILL);
}

SCENARIO(store_to_another_host) {
    MPI_Aint size = 0;
    int unit = 0;
    volatile long *base = NULL;
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    gethostname(host, sizeof host - 1);
    printf("rank %d is on %s\n", rank, host);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_shared_query(win, 1, &size, &unit, (void *)&base);
    if (rank == 3)
        *base = 1;
    MPI_Barrier(MPI_COMM_WORLD);
}
