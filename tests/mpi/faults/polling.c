/* A target that only polls. Without the fixup, each way stalls on some library. */
#include "support/scenario.h"

#include <unistd.h>

// run: window=create
// run: window=create hosts=2
// expect: note library-workaround repaired anywhere optional several

static void poll_with(long (*look)(void)) {
    enum { PATIENCE_S = 10 };
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        usleep(20000);
        ADD(1);
        MPI_Win_flush(1, win);
    }
    for (double start = MPI_Wtime(); rank == 1 && look() == 0;)
        CHECK(MPI_Wtime() - start < PATIENCE_S);
    MPI_Win_unlock_all(win);
}

static long sync_and_load(void) {
    MPI_Win_sync(win);
    return *(volatile long *)cells;
}

static long flush_and_load(void) {
    MPI_Win_flush_all(win);
    return *(volatile long *)cells;
}

static long fetch(void) {
    long value = 0;
    MPI_Fetch_and_op(NULL, &value, MPI_LONG, rank, 0, MPI_NO_OP, win);
    MPI_Win_flush_local(rank, win);
    return value;
}

static long fetch_by_request(void) {
    long value = 0;
    MPI_Request request;
    /* MPICH 3.3.2 fetches nothing if the origin's count is 0. */
    MPI_Rget_accumulate(&one, 1, MPI_LONG, &value, 1, MPI_LONG, rank, 0, 1, MPI_LONG, MPI_NO_OP,
                        win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return value;
}

SCENARIO(with_sync) {
    poll_with(sync_and_load);
}

SCENARIO(with_calls_on_its_own_window) {
    long (*const looks[])(void) = {flush_and_load, fetch, fetch_by_request};
    for (size_t i = 0; i < sizeof looks / sizeof *looks; i++) {
        poll_with(looks[i]);
        clear_cells();
    }
}
