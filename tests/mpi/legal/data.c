/* Accesses that look like conflicts and are not, all in one lock_all for the window's life. */
#include "support/scenario.h"

enum { COUNTER, REPLACED, FLAG, BESIDE_FLAG, CONSTANT, MIXED, OWN };

static void share_cells_with_everyone(void) {
    long reads[3];
    MPI_Get(&reads[0], 1, MPI_LONG, 0, CONSTANT, 1, MPI_LONG, win);
    MPI_Fetch_and_op(NULL, &reads[1], MPI_LONG, 0, CONSTANT, MPI_NO_OP, win);
    ADD(0);
    MPI_Fetch_and_op(NULL, &reads[2], MPI_LONG, 0, COUNTER, MPI_NO_OP, win);
    MPI_Accumulate(&one, 1, MPI_LONG, 0, REPLACED, 1, MPI_LONG, MPI_REPLACE, win);
    MPI_Win_flush(0, win);
    CHECK(reads[0] == 9 && reads[1] == 9 && reads[2] >= 1);
}

static void mix_operations_on_one_cell(void) {
    const int three = 3, four = 4;
    int swapped = 0;
    MPI_Accumulate(&three, 1, MPI_INT, peer, MIXED, 1, MPI_INT, MPI_REPLACE, win);
    MPI_Accumulate(&four, 1, MPI_INT, peer, MIXED, 1, MPI_INT, MPI_SUM, win);
    MPI_Compare_and_swap(&three, &four, &swapped, MPI_INT, peer, MIXED, win);
    MPI_Win_flush(peer, win);
    CHECK(swapped == 7);
}

static void put_from_the_window_and_read_back(void) {
    long back = 0;
    for (int target = 0; target < ranks; target++)
        MPI_Put(&cells[CONSTANT], 1, MPI_LONG, target, OWN + rank, 1, MPI_LONG, win);
    MPI_Win_flush_all(win);
    MPI_Get(&back, 1, MPI_LONG, peer, OWN + rank, 1, MPI_LONG, win);
    MPI_Win_flush_local(peer, win);
    CHECK(back == 9);
}

static void poll_for_a_put(void) {
    MPI_Put(&one, 1, MPI_LONG, peer, FLAG, 1, MPI_LONG, win);
    cells[BESIDE_FLAG] = 1;
    MPI_Win_flush(peer, win);
    for (int pending = 0; cells[FLAG] == 0; MPI_Win_sync(win))
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &pending, MPI_STATUS_IGNORE); /* progress */
}

SCENARIO(one_long_epoch) {
    // run: ranks=3
    cells[CONSTANT] = 9;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    MPI_Win_sync(win);
    MPI_Barrier(MPI_COMM_WORLD);
    share_cells_with_everyone();
    mix_operations_on_one_cell();
    put_from_the_window_and_read_back();
    poll_for_a_put();
    MPI_Win_unlock_all(win);
    CHECK(settled(COUNTER) == (rank == 0 ? ranks : 0) && cells[REPLACED] == (rank == 0));
}
