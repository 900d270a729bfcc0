/* The _c calls of MPI 4 are checked like those with int counts. */
#include "support/scenario.h"

// run: mpi=mpich window=none
// skip: mpich3: it has no large-count calls

#if MPI_VERSION >= 4
enum { UNIT = sizeof(long), SIZE = CELLS * UNIT };

static void use_each_operation(void) {
    MPI_Datatype type = MPI_LONG;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    long got[4] = {0};
    clear_cells();
    cells[0] = cells[1] = 7;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
    MPI_Get_c(&got[0], 1, type, peer, 0, 1, type, win);
    MPI_Get_accumulate_c(&one, 1, type, &got[1], 1, type, peer, 1, 1, type, MPI_SUM, win);
    MPI_Accumulate_c(&one, 1, type, peer, 1, 1, type, MPI_SUM, win);
    MPI_Put_c(&one, 1, type, peer, 2, 1, type, win);
    MPI_Rget_c(&got[2], 1, type, peer, 0, 1, type, win, &requests[0]);
    MPI_Rget_accumulate_c(&one, 1, type, &got[3], 1, type, peer, 1, 1, type, MPI_SUM, win,
                          &requests[1]);
    MPI_Raccumulate_c(&one, 1, type, peer, 1, 1, type, MPI_SUM, win, &requests[2]);
    MPI_Rput_c(&one, 1, type, peer, 3, 1, type, win, &requests[3]);
    MPI_Waitall(4, requests, statuses);
    MPI_Win_unlock_all(win);
    CHECK(got[0] == 7 && got[1] == 7 && got[2] == 7 && got[3] == 9);
    CHECK(settled(1) == 11 && cells[2] == 1 && cells[3] == 1);
}

SCENARIO(allocated_window) {
    // site: made
    MPI_Win_allocate_c(SIZE, UNIT, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    use_each_operation();

    MPI_Datatype type = MPI_LONG;
    MPI_Request request;
    long out = 0;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    // expect: error op-outside-epoch call=MPI_Put_c window=made
    MPI_Put_c(&one, 1, type, peer, 0, 1, type, win);
    // expect: error op-outside-epoch call=MPI_Get_c
    MPI_Get_c(&out, 1, type, peer, 0, 1, type, win);
    // expect: error op-outside-epoch call=MPI_Accumulate_c
    MPI_Accumulate_c(&one, 1, type, peer, 0, 1, type, MPI_SUM, win);
    // expect: error op-outside-epoch call=MPI_Get_accumulate_c
    MPI_Get_accumulate_c(&one, 1, type, &out, 1, type, peer, 0, 1, type, MPI_SUM, win);
    // expect: error request-outside-passive call=MPI_Rput_c
    MPI_Rput_c(&one, 1, type, peer, 0, 1, type, win, &request);
    // expect: error request-outside-passive call=MPI_Rget_c
    MPI_Rget_c(&out, 1, type, peer, 0, 1, type, win, &request);
    // expect: error request-outside-passive call=MPI_Raccumulate_c
    MPI_Raccumulate_c(&one, 1, type, peer, 0, 1, type, MPI_SUM, win, &request);
    // expect: error request-outside-passive call=MPI_Rget_accumulate_c
    MPI_Rget_accumulate_c(&one, 1, type, &out, 1, type, peer, 0, 1, type, MPI_SUM, win, &request);
}

SCENARIO(created_window) {
    // run: mpi=mpich window=none halt
    MPI_Alloc_mem(SIZE, MPI_INFO_NULL, &cells);
    MPI_Win_create_c(cells, SIZE, UNIT, MPI_INFO_NULL, MPI_COMM_WORLD, &win); // site: made
    PUT(peer); // expect: error op-outside-epoch window=made
}

SCENARIO(shared_window_across_hosts) {
    // run: mpi=mpich window=none ranks=4 hosts=2
    // expect: note shared-not-shareable repaired
    MPI_Win_allocate_shared_c(SIZE, UNIT, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    MPI_Aint size = 0, unit = 0;
    long *base = NULL;
    MPI_Win_shared_query_c(win, rank ^ 1, &size, &unit, &base);
    CHECK(size == SIZE && unit == UNIT && base - cells == (rank % 2 ? -CELLS : CELLS));
    MPI_Win_shared_query_c(win, rank ^ 2, &size, &unit, &base);
    CHECK(size == 0);
    use_each_operation();
}
#endif
