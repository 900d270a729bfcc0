/* Calls that fail, under error handlers that return, never return, or call MPI. */
#include "soak/common/load.h"
#include "support/threads.h"

#include <pthread.h>
#include <setjmp.h>

enum { NO_ASSERTION = 1 << 20 };

static jmp_buf way_back;
static int errors;
static int failure;

/* NOLINTBEGIN(readability-non-const-parameter,cert-dcl50-cpp): MPI sets the signatures */
static void jump(MPI_Win *failed, int *code, ...) {
    CHECK(*failed == win);
    failure = *code;
    errors++;
    longjmp(way_back, 1);
}

static void lock_properly(MPI_Win *failed, int *code, ...) {
    (void)code;
    CHECK(errors++ == 0);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, *failed);
    ADD(peer);
    MPI_Win_unlock(peer, *failed);
}

static void count(MPI_Win *failed, int *code, ...) {
    (void)failed, (void)code;
    errors++;
}

static void free_the_window(MPI_Win *failed, int *code, ...) {
    (void)failed, (void)code;
    errors++;
    MPI_Win_free(&win);
}

static void jump_from_comm(MPI_Comm *failed, int *code, ...) {
    (void)failed, (void)code;
    errors++;
    longjmp(way_back, 1);
}
/* NOLINTEND(readability-non-const-parameter,cert-dcl50-cpp) */

static void handle_with(MPI_Win_errhandler_function *function) {
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(function, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    errors = 0;
}

/* Under MPI_ERRORS_RETURN, and then under a handler that jumps. */
#define FAILS(call)                                                                                \
    for (volatile int jumps = 0; jumps < 2; jumps++) {                                             \
        if (jumps)                                                                                 \
            handle_with(jump);                                                                     \
        else                                                                                       \
            MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);                                        \
        if (setjmp(way_back) == 0)                                                                 \
            CHECK((failure = (call)) != MPI_SUCCESS && !jumps);                                    \
        CHECK(!jumps || errors == 1);                                                              \
        CHECK(error_class(failure) == MPI_ERR_ASSERT || error_class(failure) == MPI_ERR_ARG);      \
        MPI_Win_set_errhandler(win, MPI_ERRORS_ARE_FATAL);                                         \
    }

static void use_every_epoch(int thread) {
    (void)thread;
    window_exercise(&(struct window){.win = win, .comm = WORLD, .next = peer});
    CHECK(settled(0) == ADDED_BY_EXERCISE);
    clear_cells();
}

/* Whatever a failed call left behind would draw a finding, or hang the next thread. */
THREADED_SCENARIO(failed_calls_leave_nothing_behind) {
    // run: checks=races
    // run: fixups=none
    // skip: mpich3: its fence accepts any assertion
    // expect: error assert-invalid
    FAILS(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, NO_ASSERTION, win));
    FAILS(MPI_Win_lock_all(NO_ASSERTION, win));              // expect: error assert-invalid
    FAILS(MPI_Win_fence(NO_ASSERTION, win));                 // expect: error assert-invalid
    FAILS(MPI_Win_post(group_of(peer), NO_ASSERTION, win));  // expect: error assert-invalid
    FAILS(MPI_Win_start(group_of(peer), NO_ASSERTION, win)); // expect: error assert-invalid
    run_threads(1, use_every_epoch);
    use_every_epoch(0);

    handle_with(lock_properly);
    int error =
        MPI_Win_lock(MPI_LOCK_SHARED, peer, NO_ASSERTION, win); // expect: error assert-invalid
    CHECK(error != MPI_SUCCESS && errors == 1 && settled(0) == 1);
}

/* Newer MPICH returns success once a handler has returned. */
SCENARIO(a_handler_that_returns_hides_no_failure) {
    // run: checks=rules
    // run: checks=races
    handle_with(count);
    // expect: error unlock-without-lock
    CHECK(MPI_Win_unlock(peer, win) != MPI_SUCCESS && errors == 1);
    CHECK(MPI_Win_wait(win) != MPI_SUCCESS && errors == 2); // expect: error wait-without-post
    MPI_Barrier(WORLD);
    use_every_epoch(0);
}

/* AddressSanitizer shows a use of its records. */
SCENARIO(a_handler_frees_the_window) {
    // run: checks=rules window=none
    // run: checks=races window=none
    MPI_Win_allocate(sizeof *cells, 1, MPI_INFO_NULL, WORLD, &cells, &win);
    handle_with(free_the_window);
    // expect: error unlock-without-lock
    CHECK(MPI_Win_unlock(peer, win) != MPI_SUCCESS && errors == 1);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void put_in_turn(int thread) {
    if (thread == 0) {
        if (setjmp(way_back) == 0)
            MPI_Send(&one, -1, MPI_LONG, peer, 0, WORLD);
        CHECK(errors == 1);
    }
    pthread_mutex_lock(&mutex);
    PUT(peer);
    MPI_Win_flush(peer, win);
    pthread_mutex_unlock(&mutex);
}

THREADED_SCENARIO(mutexes_still_order_after_a_jump) {
    // MPICH keeps a lock of its own after the jump.
    // run: checks=races mpi=openmpi
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(jump_from_comm, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    MPI_Win_lock_all(0, win);
    run_threads(2, put_in_turn);
    MPI_Win_unlock_all(win);
    CHECK(settled(peer) == 1);
}
