/* Operations that no epoch covers. What precedes the blamed line is its near miss. */
#include "support/scenario.h"

// run: halt

SCENARIO(each_operation_without_an_epoch) {
    // run: ranks=2
    MPI_Datatype type = MPI_INT;
    int in = 1, old = 0, out = 0;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    // expect: error op-outside-epoch call=MPI_Put window=allocated_window ranks=0,1 count=2
    MPI_Put(&in, 1, type, peer, 0, 1, type, win);
    // expect: error op-outside-epoch call=MPI_Get
    MPI_Get(&out, 1, type, peer, 0, 1, type, win);
    // expect: error op-outside-epoch call=MPI_Accumulate
    MPI_Accumulate(&in, 1, type, peer, 0, 1, type, MPI_SUM, win);
    // expect: error op-outside-epoch call=MPI_Get_accumulate
    MPI_Get_accumulate(&in, 1, type, &out, 1, type, peer, 0, 1, type, MPI_SUM, win);
    // expect: error op-outside-epoch call=MPI_Fetch_and_op
    MPI_Fetch_and_op(&in, &out, type, peer, 0, MPI_SUM, win);
    // expect: error op-outside-epoch call=MPI_Compare_and_swap
    MPI_Compare_and_swap(&in, &old, &out, type, peer, 0, win);
}

SCENARIO(each_request_without_a_lock) {
    // run: ranks=2
    MPI_Datatype type = MPI_INT;
    MPI_Request made[] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    int in = 1, out = 0;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    // expect: error request-outside-passive call=MPI_Rput
    MPI_Rput(&in, 1, type, peer, 0, 1, type, win, &made[0]);
    // expect: error request-outside-passive call=MPI_Rget
    MPI_Rget(&out, 1, type, peer, 0, 1, type, win, &made[1]);
    // expect: error request-outside-passive call=MPI_Raccumulate
    MPI_Raccumulate(&in, 1, type, peer, 0, 1, type, MPI_SUM, win, &made[2]);
    // expect: error request-outside-passive call=MPI_Rget_accumulate
    MPI_Rget_accumulate(&in, 1, type, &out, 1, type, peer, 0, 1, type, MPI_SUM, win, &made[3]);
    for (int i = 0; i < 4; i++) /* A library may accept the calls. */
        MPI_Wait(&made[i], MPI_STATUS_IGNORE);
}

SCENARIO(request_under_a_fence) {
    MPI_Request request;
    MPI_Win_fence(0, win);
    PUT(peer);
    // expect: error request-outside-passive
    MPI_Rput(&one, 1, MPI_LONG, peer, 2, 1, MPI_LONG, win, &request);
}

SCENARIO(request_under_a_start) {
    MPI_Request request;
    MPI_Win_post(everyone(), 0, win);
    MPI_Win_start(everyone(), 0, win);
    // expect: error request-outside-passive
    MPI_Rput(&one, 1, MPI_LONG, peer, 2, 1, MPI_LONG, win, &request);
}

SCENARIO(after_unlock) {
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    PUT(peer);
    MPI_Win_unlock(peer, win);
    PUT(peer); // expect: error op-outside-epoch
}

SCENARIO(after_unlock_all) {
    MPI_Win_lock_all(0, win);
    PUT(peer);
    MPI_Win_unlock_all(win);
    PUT(peer); // expect: error op-outside-epoch
}

SCENARIO(after_complete_while_still_posted) {
    MPI_Win_post(everyone(), 0, win);
    MPI_Win_start(everyone(), 0, win);
    PUT(peer);
    MPI_Win_complete(win);
    PUT(peer); // expect: error op-outside-epoch
}

SCENARIO(after_a_lock_cancelled_the_fence) {
    MPI_Win_fence(0, win);
    MPI_Win_lock_all(0, win);
    MPI_Win_unlock_all(win);
    PUT(peer); // expect: error op-outside-epoch
}

SCENARIO(in_another_windows_epoch) {
    MPI_Win_lock_all(0, win);
    PUT(peer);
    open_window("create");
    PUT(peer); // expect: error op-outside-epoch
}

SCENARIO(on_a_window_that_reuses_a_handle) {
    MPI_Win_fence(0, win);
    PUT(peer);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win); // site: second
    PUT(peer); // expect: error op-outside-epoch window=second
}

SCENARIO(target_no_longer_locked) {
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    PUT(peer);
    MPI_Win_unlock(peer, win);
    PUT(rank);
    PUT(peer); // expect: error op-wrong-target
}

SCENARIO(target_outside_the_start_group) {
    MPI_Win_post(group_of(peer), 0, win);
    MPI_Win_start(group_of(peer), 0, win); // site: start
    PUT(peer);
    PUT(rank); // expect: error op-wrong-target also=start
}

SCENARIO(target_beyond_the_last_rank) {
    MPI_Win_lock_all(0, win);
    PUT(ranks - 1);
    PUT(ranks); // expect: error rank-invalid
}

SCENARIO(negative_target) {
    MPI_Win_fence(0, win);
    PUT(MPI_PROC_NULL);
    PUT(-7); // expect: error rank-invalid
}
