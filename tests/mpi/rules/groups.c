/* A group names processes, not ranks: it may come from any communicator, but must fit the window.
 */
#include "support/scenario.h"

// run: ranks=4 window=none

/* Ranks 0 and 2 share a window, as do 1 and 3; in it they are ranks 1 and 0. */
static int open_window_with_partner(void) {
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &pair);
    /* In turn: Open MPI 4.1 gives both windows the same file if they are made at once. */
    for (int turn = 0; turn < 2; turn++) {
        if (turn == rank % 2)
            MPI_Win_allocate(CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, pair, &cells,
                             &win);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Comm_free(&pair);
    clear_cells();
    return rank ^ 2;
}

static void exchange_with(int partner) {
    MPI_Win_post(group_of(partner), 0, win);
    MPI_Win_start(group_of(partner), 0, win);
    PUT(rank / 2);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK(cells[partner] == 1);
}

SCENARIO(world_group_on_a_smaller_window) {
    exchange_with(open_window_with_partner());
}

SCENARIO(target_outside_the_translated_group) {
    // run: ranks=4 window=none halt
    MPI_Group partner = group_of(open_window_with_partner());
    MPI_Win_post(partner, 0, win);
    MPI_Win_start(partner, 0, win);
    PUT(1 - rank / 2); // expect: error op-wrong-target
}

/* The refused calls open nothing, so the exchange after them works and draws no finding. */
SCENARIO(member_outside_the_window) {
    int partner = open_window_with_partner();
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    int code = MPI_Win_post(everyone(), 0, win); // expect: error group-invalid ranks=0,1,2,3
    CHECK(error_class(code) == MPI_ERR_GROUP);
    code = MPI_Win_start(group_of(rank ^ 1), 0, win); // expect: error group-invalid count=4
    CHECK(error_class(code) == MPI_ERR_GROUP);
    exchange_with(partner);
}

SCENARIO(null_group) {
    int partner = open_window_with_partner();
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    int posted = MPI_Win_post(MPI_GROUP_NULL, 0, win);   // expect: error group-invalid
    int started = MPI_Win_start(MPI_GROUP_NULL, 0, win); // expect: error group-invalid
    CHECK(error_class(posted) == MPI_ERR_GROUP && error_class(started) == MPI_ERR_GROUP);
    exchange_with(partner);
}

/* Only Open MPI lets MPI_Group_incl make such a group. */
SCENARIO(member_named_twice) {
    // run: mpi=openmpi halt
    // run: mpi=openmpi halt window=shared
    MPI_Group twice;
    MPI_Group_incl(everyone(), 2, (int[]){peer, peer}, &twice);
    if (rank == 0)
        MPI_Win_post(twice, 0, win); // expect: error group-invalid call=MPI_Win_post ranks=0
}
