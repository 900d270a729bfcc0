/* Misuse of MPI_Win_fence. What precedes the blamed line is its near miss. */
#include "support/scenario.h"

// run: halt

SCENARIO(operation_after_nosucceed) {
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_fence(0, win);
    PUT(peer);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win); // site: promise
    PUT(peer);                              // expect: error nosucceed-violated also=promise
}

SCENARIO(noprecede_after_an_operation) {
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    PUT(peer);
    MPI_Win_fence(0, win);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    PUT(peer);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win); // expect: error noprecede-violated
}

SCENARIO(fence_inside_a_lock) {
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win); // site: open
    MPI_Win_fence(0, win);                       // expect: error access-overlap also=open
}

SCENARIO(fence_inside_a_start) {
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win); // site: open
    MPI_Win_fence(0, win);                  // expect: error access-overlap also=open
}

SCENARIO(fence_while_posted) {
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win); // site: open
    MPI_Win_fence(0, win);                 // expect: error exposure-overlap also=open
}

static void operate_under_a_fence(void) {
    MPI_Win_fence(0, win);
    PUT(peer);
}

SCENARIO(lock_before_the_closing_fence) {
    operate_under_a_fence();
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win); // expect: error access-overlap
}

SCENARIO(lock_all_before_the_closing_fence) {
    operate_under_a_fence();
    MPI_Win_lock_all(0, win); // expect: error access-overlap
}

SCENARIO(start_before_the_closing_fence) {
    operate_under_a_fence();
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win); // expect: error access-overlap
}

SCENARIO(post_before_the_closing_fence) {
    operate_under_a_fence();
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win); // expect: error exposure-overlap
}

SCENARIO(flush_under_a_fence) {
    operate_under_a_fence();
    MPI_Win_flush(peer, win); // expect: error flush-outside-passive
}
