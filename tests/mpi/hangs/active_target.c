/* Posts, starts and fences that never find their partners. */
#include "hangs/common/waiting.h"

// expect: error deadlock anywhere
// expect: note shared-not-shareable at=shared_window repaired across-hosts optional

/* A library may block in any of these calls. */
#define ACCESS(target) (MPI_Win_start(group_of(target), 0, win), PUT(target), MPI_Win_complete(win))

SCENARIO(everyone_starts_before_posting) {
    // run: deadlock ranks=4
    // run: deadlock ranks=4 window=shared
    // run: deadlock ranks=4 window=shared hosts=2
    ACCESS(peer); // stuck: wait 0,1,2,3
    MPI_Win_post(group_of((rank + ranks - 1) % ranks), 0, win);
    MPI_Win_wait(win);
}

SCENARIO(wait_before_complete) {
    // run: deadlock hosts=2
    // run: deadlock window=shared
    MPI_Win_post(group_of(peer), 0, win);
    MPI_Win_start(group_of(peer), 0, win);
    MPI_Win_wait(win); // stuck: wait 0,1
    MPI_Win_complete(win);
}

/* Rank 0 should have posted to rank 1. */
SCENARIO(post_to_the_wrong_rank) {
    // run: deadlock ranks=3 window=create
    if (rank == 0) {
        MPI_Win_post(group_of(2), 0, win);
        MPI_Win_wait(win); // stuck: wait 0
    } else if (rank == 1) {
        ACCESS(0); // stuck: wait 1
    } else {
        RECEIVE(1); // stuck: wait 2
    }
}

SCENARIO(post_to_a_rank_that_frees) {
    // run: deadlock window=shared
    if (rank == 0) {
        MPI_Win_post(group_of(1), 0, win); // expect: error pscw-unmatched ranks=0,1
        MPI_Win_wait(win);                 // stuck: wait 0
    }
    MPI_Win_free(&win); // stuck: wait 1
}

SCENARIO(missing_fence) {
    // run: deadlock
    // run: deadlock window=shared hosts=2
    MPI_Win_fence(0, win);
    PUT(peer);
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Win_fence(0, win); // stuck: wait 0
    MPI_Barrier(WORLD);        // stuck: wait 1
}

SCENARIO(fence_against_free) {
    // run: deadlock window=shared
    // expect: error collective-mismatch anywhere ranks=0,1
    if (rank == 0)
        MPI_Win_fence(0, win); // stuck: wait 0
    MPI_Win_free(&win);        // stuck: wait 1
}

SCENARIO(two_windows_fenced_in_opposite_orders) {
    // run: deadlock
    // expect: error collective-mismatch anywhere ranks=0,1
    MPI_Win first = win;
    open_window("allocate");
    const MPI_Win windows[] = {first, win};
    MPI_Win_fence(0, windows[rank]); // stuck: wait 0,1
    MPI_Win_fence(0, windows[peer]);
}
