/* Sequences of epochs that look wrong and are not. */
#include "support/scenario.h"

static void add_under_post_and_start(MPI_Group origins, int target) {
    MPI_Win_post(origins, 0, win); // site: post
    MPI_Win_start(group_of(target), 0, win);
    ADD(target);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
}

SCENARIO(fence_followed_by_anything) {
    MPI_Win_fence(0, win);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    ADD(peer);
    MPI_Win_unlock(peer, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    add_under_post_and_start(group_of(peer), peer);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    add_under_post_and_start(group_of(rank), rank);
    MPI_Win_fence(0, win);
    MPI_Win_fence(0, win);
    for (int i = 0; i < 3; i++) {
        ADD(peer);
        MPI_Win_fence(0, win);
    }
    CHECK(cells[0] == 6);
}

SCENARIO(empty_epochs) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    MPI_Win_unlock(peer, win);
    MPI_Win_lock_all(0, win);
    MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
        MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    }
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, win);
}

/* With no barrier, a rank posts to partners that are still in an earlier epoch. */
SCENARIO(groups_that_differ_and_alternate) {
    // run: ranks=4
    // expect: note pscw-overlap at=post
    for (int round = 0; round < 60; round++) {
        int step = 1 + round % 3;
        add_under_post_and_start(group_of((rank + ranks - step) % ranks), (rank + step) % ranks);
    }
    CHECK(cells[0] == 60);
}

SCENARIO(start_before_post) {
    if (rank == 0)
        MPI_Win_start(group_of(peer), 0, win);
    MPI_Win_post(group_of(peer), 0, win);
    if (rank != 0)
        MPI_Win_start(group_of(peer), 0, win);
    ADD(peer);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK(cells[0] == 1);
}

SCENARIO(lock_another_rank_while_posted) {
    if (rank == 0) {
        MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        ADD(1);
        MPI_Win_unlock(1, win);
        MPI_Win_wait(win);
    }
    CHECK(settled(0) == rank);
}

SCENARIO(tests_that_fail) {
    int done = 0;
    MPI_Win_post(group_of(peer), 0, win);
    for (int i = 0; i < 10; i++)
        MPI_Win_test(win, &done);
    CHECK(!done);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_start(group_of(peer), 0, win);
    ADD(peer);
    MPI_Win_complete(win);
    while (!done)
        MPI_Win_test(win, &done);
    add_under_post_and_start(group_of(peer), peer);
    CHECK(cells[0] == 2);
}

THREADED_SCENARIO(several_locks_released_in_any_order) {
    // run: ranks=3
    for (int first = 0; first < ranks; first++) {
        for (int target = 0; target < ranks; target++)
            MPI_Win_lock(MPI_LOCK_SHARED, target, MPI_MODE_NOCHECK, win);
        for (int i = 0; i < ranks; i++) {
            ADD((first + i) % ranks);
            MPI_Win_unlock((first + i) % ranks, win);
        }
    }
    CHECK(settled(0) == (long)ranks * ranks);
}
