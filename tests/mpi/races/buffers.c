/* An operation's origin, compare and result buffers are in use until it completes locally. */
#include "races/common.h"

static long buffer[2 * BLOCK];

#define WRITE_FROM(from, target, cell)                                                             \
    MPI_Put(from, BLOCK, MPI_LONG, target, cell, BLOCK, MPI_LONG, win)

static void results(void) {
    READ_INTO(buffer, 1, 0);
    READ_INTO(buffer + BLOCK, 1, 0);
    MPI_Win_flush_local(1, win);
    WRITE_FROM(buffer, 1, 8);
    MPI_Win_flush(1, win);

    READ_INTO(buffer, 1, 0);  // site: forwarded
    WRITE_FROM(buffer, 1, 8); // expect: error result-buffer-accessed with=forwarded message="32"
    MPI_Win_flush(1, win);

    READ_INTO(buffer, 1, 0); // site: misflushed
    MPI_Win_flush(0, win);
    // expect: error result-buffer-accessed with=misflushed hint="you flushed rank 0"
    READ_INTO(buffer + BLOCK - 1, 1, 8);
    MPI_Win_flush(1, win);
}

static void requests(void) {
    MPI_Request request;
    MPI_Rget(buffer, BLOCK, MPI_LONG, 1, 0, BLOCK, MPI_LONG, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Rput(buffer, BLOCK, MPI_LONG, 1, 0, BLOCK, MPI_LONG, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    buffer[0]++;
    MPI_Win_flush(1, win);

    // expect: error origin-buffer-modified message="before MPI_Wait"
    MPI_Rput(buffer, BLOCK, MPI_LONG, 1, 0, BLOCK, MPI_LONG, win, &request);
    buffer[0]++;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_flush(1, win);
}

static void origins(void) {
    WRITE_FROM(buffer, 1, 0);
    WRITE_FROM(buffer, 1, 8);
    buffer[BLOCK]++;
    MPI_Win_flush_local_all(win);
    buffer[0]++;
    MPI_Win_flush(1, win);

    WRITE_FROM(buffer, 1, 0); // expect: error origin-buffer-modified also=completion
    buffer[BLOCK - 1]++;
    MPI_Win_flush(1, win); // site: completion

    /* The get brings what is there already, so only the two calls show the fault. */
    WRITE_FROM(buffer, 1, 8);
    MPI_Win_flush(1, win);
    WRITE_FROM(buffer, 1, 0); // site: sent
    READ_INTO(buffer, 1, 8);  // expect: error origin-buffer-modified with=sent
    MPI_Win_flush(1, win);
}

static void compared(void) {
    static int value, expected, old;
    // expect: error origin-buffer-modified
    MPI_Compare_and_swap(&value, &expected, &old, MPI_INT, 1, 32, win);
    expected++;
    MPI_Win_flush(1, win);
}

static void in_the_window(void) {
    MPI_Win_fence(0, win);
    ON(0, READ_INTO(&cells[16], 1, 0));
    ON(0, WRITE_FROM(&cells[24], 1, 8));
    ON(1, WRITE(0, 20));
    ON(1, READ(0, 24));
    MPI_Win_fence(0, win);
    ON(0, READ_INTO(&cells[16], 1, 0)); // site: into_window
    // expect: error race-local with=into_window message="the result buffer of MPI_Get on rank 0"
    ON(1, READ(0, 19));
    MPI_Win_fence(0, win);
    ON(0, WRITE_FROM(&cells[20], 1, 8)); // site: from_window
    // expect: error race-local with=from_window message="the origin buffer of MPI_Put on rank 0"
    ON(1, WRITE(0, 20)); /* the same values again */
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

SCENARIO(in_use) {
    // run: checks=races
    // run: checks=races hosts=2
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        results();
        requests();
        origins();
        compared();
    }
    MPI_Win_unlock_all(win);
    clear_cells();
    in_the_window();
}
