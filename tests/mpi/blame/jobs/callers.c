/* Mistakes behind wrappers, for callers_test.py and stop_test.py. */
#include "races/common.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define NOT_INLINED __attribute__((noinline))

static NOT_INLINED void put(int cell) {
    WRITE(0, cell); // site: put
}

static NOT_INLINED void lock(void) {
    MPI_Win_lock_all(0, win);
}

static NOT_INLINED void store(long *cell) {
    *(volatile long *)cell = 1; // site: store
}

static void go_on_after_errors(void) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
}

static bool has_new_code(void) {
    return getenv("NEW_CODE");
}

static NOT_INLINED void old_solver(void) {
    put(0); // site: old_solver
}

static NOT_INLINED void new_feature(void) {
    put(8); // site: new_feature
}

SCENARIO(races) {
    MPI_Win_fence(0, win);
    old_solver();
    if (has_new_code())
        new_feature();
    MPI_Win_fence(0, win);
}

/* The new caller comes long after the wrapper has stopped recording its callers. */
SCENARIO(no_epoch) {
    go_on_after_errors();
    for (int i = 0; i < 3000; i++)
        old_solver();
    if (has_new_code())
        new_feature();
    printf("rank %d is done\n", rank);
}

SCENARIO(stores) {
    MPI_Win_fence(0, win);
    ON(1, (put(0), 0)); // site: remote
    if (rank == 0)
        store(&cells[0]); // site: first_store
    if (rank == 0 && has_new_code())
        store(&cells[2]); // site: second_store
    MPI_Win_fence(0, win);
}

SCENARIO(two_epochs) {
    go_on_after_errors();
    lock(); // site: first_lock
    lock(); // site: second_lock
    MPI_Win_unlock_all(win);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static NOT_INLINED void descend(int depth) {
    put(0);
    if (depth > 0) {
        descend(depth - 1);
        descend(depth / 8);
    }
}

SCENARIO(recursion) {
    go_on_after_errors();
    descend(40); // site: recursion
}

/* NOLINTBEGIN(misc-no-recursion): it only looks like one */
static NOT_INLINED void timed(void (*volatile function)(void)) {
    function(); // site: timed
    __asm__ volatile("");
}

static NOT_INLINED void phase(void) {
    timed(old_solver); // site: phase
}

static NOT_INLINED void step(void) {
    timed(phase); // site: first_phase
    timed(phase); // site: second_phase
}
/* NOLINTEND(misc-no-recursion) */

SCENARIO(one_helper_on_three_levels) {
    go_on_after_errors();
    timed(step);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static NOT_INLINED void walk_octree(int depth) {
#define TWO_CHILDREN walk_octree(depth - 1), walk_octree(depth - 1)
    if (depth > 0)
        TWO_CHILDREN, TWO_CHILDREN, TWO_CHILDREN, TWO_CHILDREN;
    if (depth == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
        ADD(peer), ADD(peer), ADD(peer), ADD(peer);
        MPI_Win_unlock(peer, win);
    }
    __asm__ volatile(""); /* so that no call is a jump */
}

SCENARIO(race_after_octree) {
    walk_octree(6);
    MPI_Barrier(WORLD);
    MPI_Win_fence(0, win);
    new_feature();
    MPI_Win_fence(0, win);
}

static NOT_INLINED void fence(int assertion) {
    MPI_Win_fence(assertion, win); // site: fence
    __asm__ volatile("");
}

SCENARIO(late_mismatch) {
    for (int i = 0; i < 1100; i++)
        fence(0);
    fence(rank ? 0 : MPI_MODE_NOPRECEDE); // site: mismatch
    fence(0);
}

/* clang-format off */
#define FIVE(call) call(0) call(1) call(2) call(3) call(4)
#define CALLER(n) static NOT_INLINED void caller_##n(void) { put((n) % 32); }
#define CALLERS(n) CALLER(1##n##0) CALLER(1##n##1) CALLER(1##n##2) CALLER(1##n##3) CALLER(1##n##4) CALLER(1##n##5) CALLER(1##n##6) CALLER(1##n##7)
#define CALLS(n) caller_1##n##0(); caller_1##n##1(); caller_1##n##2(); caller_1##n##3(); caller_1##n##4(); caller_1##n##5(); caller_1##n##6(); caller_1##n##7();
FIVE(CALLERS)
/* clang-format on */

SCENARIO(forty_callers) {
    go_on_after_errors();
    FIVE(CALLS)
}

SCENARIO(one_missing_flush) {
    MPI_Win_lock_all(0, win);
    ON(1, MPI_Put(ones, 3 * BLOCK, MPI_LONG, 0, 0, 3 * BLOCK, MPI_LONG, win)); // site: unflushed
    MPI_Barrier(WORLD);
    ON(0, READ(0, 0));
    ON(0, WRITE(0, 4));
    ON(0, COMBINE(0, 8, MPI_SUM));
    MPI_Win_unlock_all(win);
}

SCENARIO(counter) {
    MPI_Win_lock_all(0, win);
    for (int turn = 0; turn < 3; turn++) {
        ADD(peer); // site: counter
        MPI_Win_flush(peer, win);
        WRITE(peer, BLOCK);
        MPI_Win_flush(peer, win);
    }
    MPI_Win_unlock_all(win);
}

static void *use_window(void *unused) {
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    PUT(peer);
    MPI_Win_flush(peer, win);
    MPI_Win_unlock(peer, win);
    return unused;
}

SCENARIO(thread_level) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, use_window, NULL) == 0 && pthread_join(thread, NULL) == 0);
}
