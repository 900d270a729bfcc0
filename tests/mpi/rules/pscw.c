/* Misuse of post, start, complete, wait and test. What precedes the blamed line is legal. */
#include "support/scenario.h"

// run: halt

SCENARIO(start_twice) {
    MPI_Win_post(everyone(), 0, win);
    MPI_Win_start(everyone(), 0, win); // site: open
    MPI_Win_start(everyone(), 0, win); // expect: error access-overlap also=open
}

SCENARIO(start_inside_lock_all) {
    MPI_Win_lock_all(0, win);               // site: open
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win); // expect: error access-overlap also=open
}

SCENARIO(lock_inside_a_start) {
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);      // site: open
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win); // expect: error access-overlap also=open
}

SCENARIO(post_twice) {
    MPI_Win_post(everyone(), 0, win); // site: open
    MPI_Win_post(everyone(), 0, win); // expect: error exposure-overlap also=open
}

SCENARIO(complete_twice) {
    MPI_Win_post(everyone(), 0, win);
    MPI_Win_start(everyone(), 0, win);
    MPI_Win_complete(win);
    MPI_Win_complete(win); // expect: error complete-without-start
}

SCENARIO(wait_twice) {
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_wait(win);
    MPI_Win_wait(win); // expect: error wait-without-post call=MPI_Win_wait
}

SCENARIO(test_after_a_successful_test) {
    int done = 0;
    MPI_Win_post(everyone(), 0, win);
    MPI_Win_start(everyone(), 0, win);
    MPI_Win_complete(win);
    while (!done)
        MPI_Win_test(win, &done);
    MPI_Win_test(win, &done); // expect: error wait-without-post call=MPI_Win_test
}

SCENARIO(lock_self_while_posted) {
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);       // site: open
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win); // expect: error locked-and-exposed also=open
}

SCENARIO(lock_all_while_posted) {
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win); // site: open
    MPI_Win_lock_all(0, win);              // expect: error locked-and-exposed also=open
}

SCENARIO(post_while_locking_self) {
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win); // site: open
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);       // expect: error locked-and-exposed also=open
}
