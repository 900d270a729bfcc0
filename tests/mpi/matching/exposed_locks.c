/* One rank locks a window that another exposes. On two hosts LOCKER and OWNER are apart. */
#include "support/scenario.h"

// run: ranks=4
// run: ranks=4 window=shared
// run: ranks=4 hosts=2
// run: ranks=4 hosts=2 window=shared
// expect: note shared-not-shareable repaired at=shared_window across-hosts optional

enum { LOCKER = 1, OWNER = 2, ORIGIN = 3, MANY = 200 };

static void lock(void) {
    if (rank == LOCKER) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, OWNER, 0, win); // site: lock
        PUT(OWNER);
        MPI_Win_flush(OWNER, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void unlock(void) {
    if (rank == LOCKER)
        MPI_Win_unlock(OWNER, win);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void expose(void) {
    if (rank == OWNER)
        MPI_Win_post(group_of(ORIGIN), 0, win); // site: post
    MPI_Barrier(MPI_COMM_WORLD);
}

static void end_exposure(void) {
    if (rank == ORIGIN) {
        MPI_Win_start(group_of(OWNER), 0, win);
        PUT(OWNER);
        MPI_Win_complete(win);
    }
    if (rank == OWNER)
        MPI_Win_wait(win);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void in_turn(void (*first)(void), void (*second)(void), void (*third)(void),
                    void (*fourth)(void)) {
    first();
    second();
    third();
    fourth();
}

SCENARIO(lock_inside_the_exposure) {
    // expect: error locked-and-exposed at=lock also=post ranks=1,2
    in_turn(expose, lock, unlock, end_exposure);
}

SCENARIO(exposure_inside_the_lock) {
    // expect: error locked-and-exposed at=lock also=post ranks=1,2
    in_turn(lock, expose, end_exposure, unlock);
}

SCENARIO(lock_outlasts_the_exposure) {
    // run: ranks=4
    // run: ranks=4 hosts=2 window=shared
    // expect: error locked-and-exposed at=lock also=post ranks=1,2
    in_turn(expose, lock, end_exposure, unlock);
}

SCENARIO(exposure_outlasts_the_lock) {
    // run: ranks=4 window=shared
    // run: ranks=4 hosts=2
    // expect: error locked-and-exposed at=lock also=post ranks=1,2
    in_turn(lock, expose, unlock, end_exposure);
}

static void lock_all(void) {
    if (rank == LOCKER)
        MPI_Win_lock_all(0, win); // site: lock_all
    MPI_Barrier(MPI_COMM_WORLD);
}

static void unlock_all(void) {
    if (rank == LOCKER)
        MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
}

SCENARIO(lock_all_inside_the_exposure) {
    // run: ranks=4
    // run: ranks=4 hosts=2 window=shared
    // expect: error locked-and-exposed at=lock_all also=post ranks=1,2
    in_turn(expose, lock_all, unlock_all, end_exposure);
}

SCENARIO(exposure_inside_lock_all) {
    // run: ranks=4 window=shared
    // run: ranks=4 hosts=2
    // expect: error locked-and-exposed at=lock_all also=post ranks=1,2
    in_turn(lock_all, expose, end_exposure, unlock_all);
}

SCENARIO(after_many_turns) {
    // expect: error locked-and-exposed at=lock also=post ranks=1,2
    for (int i = 0; i < MANY; i++)
        in_turn(lock, unlock, expose, end_exposure);
    in_turn(expose, lock, unlock, end_exposure);
}

SCENARIO(first_post_after_many_locks) {
    // run: ranks=4
    // run: ranks=4 window=shared
    // expect: error locked-and-exposed at=lock also=post ranks=1,2
    for (int i = 0; i < MANY; i++)
        in_turn(lock, unlock, lock_all, unlock_all);
    in_turn(lock, expose, end_exposure, unlock);
}

SCENARIO(first_lock_after_many_posts) {
    // run: ranks=4
    // run: ranks=4 window=shared
    // expect: error locked-and-exposed at=lock also=post ranks=1,2
    for (int i = 0; i < MANY; i++)
        in_turn(expose, end_exposure, expose, end_exposure);
    in_turn(expose, lock, unlock, end_exposure);
}

/* Other hosts are told of only a few epochs that span a barrier, so these earlier ones span none.
 */
SCENARIO(first_post_after_many_brief_locks) {
    // run: ranks=4 hosts=2
    // run: ranks=4 hosts=2 window=shared
    // expect: error locked-and-exposed at=lock also=post ranks=1,2
    for (int i = 0; rank == LOCKER && i < MANY; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, OWNER, 0, win);
        MPI_Win_unlock(OWNER, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    in_turn(lock, expose, end_exposure, unlock);
}

SCENARIO(first_lock_after_many_brief_posts) {
    // run: ranks=4 hosts=2
    // run: ranks=4 hosts=2 window=shared
    // expect: error locked-and-exposed at=lock also=post ranks=1,2
    for (int i = 0; i < MANY; i++) {
        if (rank == OWNER)
            MPI_Win_post(group_of(ORIGIN), 0, win);
        end_exposure();
    }
    in_turn(expose, lock, unlock, end_exposure);
}
