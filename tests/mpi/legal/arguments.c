/* Arguments that look wrong and are not. */
#include "support/scenario.h"

static MPI_Datatype committed(MPI_Datatype *type) {
    MPI_Type_commit(type);
    return *type;
}

static MPI_Datatype long_at(MPI_Aint offset) {
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(1, 1, &offset, MPI_LONG, &type);
    return committed(&type);
}

static MPI_Datatype every_other_long(int count) {
    MPI_Datatype type;
    MPI_Type_vector(count, 1, 2, MPI_LONG, &type);
    return committed(&type);
}

static void operate_on_nobody(void) {
    long result = 5;
    PUT(MPI_PROC_NULL);
    ADD(MPI_PROC_NULL);
    MPI_Get(&result, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, win);
    MPI_Fetch_and_op(&one, &result, MPI_LONG, MPI_PROC_NULL, 0, MPI_SUM, win);
    CHECK(result == 5);
}

SCENARIO(null_target) {
    MPI_Win_fence(0, win);
    operate_on_nobody();
    MPI_Win_fence(0, win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    operate_on_nobody();
    MPI_Win_complete(win);
    MPI_Request request;
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    operate_on_nobody();
    MPI_Rput(&one, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock(peer, win);
    CHECK(settled(0) == 0);
}

THREADED_SCENARIO(lock_on_the_null_target) {
    // run: mpi=mpich
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, MPI_PROC_NULL, 0, win);
    operate_on_nobody();
    MPI_Win_flush(MPI_PROC_NULL, win);
    MPI_Win_unlock(MPI_PROC_NULL, win);
}

SCENARIO(empty_transfers) {
    MPI_Datatype nothing;
    MPI_Type_contiguous(0, MPI_INT, &nothing);
    MPI_Win_fence(0, win);
    MPI_Put(NULL, 0, MPI_INT, peer, 0, 0, MPI_DOUBLE, win);
    MPI_Get(NULL, 0, MPI_CHAR, peer, 10L * CELLS, 0, MPI_LONG, win);
    MPI_Put(cells, 3, committed(&nothing), peer, 0, 0, MPI_LONG, win);
    MPI_Accumulate(NULL, 0, MPI_LONG, peer, 0, 0, MPI_LONG, MPI_SUM, win);
    MPI_Win_fence(0, win);
    CHECK(cells[0] == 0);
}

SCENARIO(windows_that_differ_by_rank) {
    // run: ranks=3 window=none
    static _Alignas(64) long memory[4];
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "accumulate_ordering", rank == 0 ? "none" : "rar,waw");
    void *bases[] = {memory, NULL, MPI_BOTTOM};
    MPI_Win_create(bases[rank], rank == 0 ? sizeof memory : 0, 8 >> rank, hints, MPI_COMM_WORLD,
                   &win);
    MPI_Info_free(&hints);
    MPI_Win_fence(0, win);
    PUT(0);
    MPI_Win_fence(0, win);
    CHECK(memory[0] + memory[1] + memory[2] == (rank == 0 ? 3 : 0));
}

SCENARIO(unusual_datatypes) {
    const long four[] = {1, 2, 3, 4};
    long twice[2] = {0};
    MPI_Aint address;
    MPI_Datatype padded, repeated;
    MPI_Get_address(&four[3], &address);
    MPI_Type_create_resized(MPI_LONG, 0, 4096, &padded);
    MPI_Type_vector(2, 1, 0, MPI_LONG, &repeated);
    MPI_Win_fence(0, win);
    MPI_Put(MPI_BOTTOM, 1, long_at(address), peer, 0, 1, MPI_LONG, win);
    MPI_Put(four, 1, MPI_LONG, peer, 2, 1, long_at(-(MPI_Aint)sizeof(long)), win);
    MPI_Put(four, 1, long_at(sizeof(long)), peer, 0, 1, long_at(2 * sizeof(long)), win);
    MPI_Put(four, 1, MPI_LONG, peer, CELLS - 1, 1, committed(&padded), win);
    MPI_Put(four, 2, MPI_LONG, peer, 10, 1, every_other_long(2), win);
    MPI_Put(four, 1, every_other_long(2), peer, 11, 1, every_other_long(2), win);
    MPI_Put(four, 1, committed(&repeated), peer, 20, 2, MPI_LONG, win);
    MPI_Type_free(&padded);
    MPI_Win_fence(0, win);
    MPI_Get(twice, 2, MPI_LONG, peer, 0, 1, repeated, win);
    MPI_Win_fence(0, win);
    CHECK(cells[0] == 4 && cells[1] == 1 && cells[2] == 2 && cells[CELLS - 1] == 1);
    CHECK(cells[10] == 1 && cells[11] == 1 && cells[12] == 2 && cells[13] == 3);
    CHECK(cells[20] == 1 && cells[21] == 1 && twice[0] == 4 && twice[1] == 4);
}

SCENARIO(destination_longer_than_the_source) {
    const long source[2] = {1};
    MPI_Win_fence(0, win);
    MPI_Put(source, 1, MPI_LONG, peer, 0, 2, MPI_LONG, win);
    MPI_Win_fence(0, win);
    CHECK(cells[0] == 1);
}

SCENARIO(unusual_accumulates) {
    const long two[] = {5, 6};
    const int pair[] = {9, 3};
    int best[2] = {0};
    long seen = 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    MPI_Accumulate(two, 2, MPI_LONG, peer, 0, 1, every_other_long(2), MPI_SUM, win);
    MPI_Accumulate(pair, 1, MPI_2INT, peer, 4, 1, MPI_2INT, MPI_MAXLOC, win);
    MPI_Win_flush(peer, win);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, &seen, 1, MPI_LONG, peer, 2, 1, MPI_LONG,
                       MPI_NO_OP, win);
    MPI_Get(best, 1, MPI_2INT, peer, 4, 1, MPI_2INT, win);
    MPI_Win_unlock(peer, win);
    CHECK(seen == 6 && best[0] == 9 && best[1] == 3);
}

/* Older libraries refuse it; either way it is the library's answer that counts. */
SCENARIO(name_of_the_null_window) {
    char name[MPI_MAX_OBJECT_NAME];
    int length = 0;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int answer = error_class(MPI_Win_get_name(MPI_WIN_NULL, name, &length));
    CHECK(answer == MPI_SUCCESS || answer == MPI_ERR_WIN);
}
