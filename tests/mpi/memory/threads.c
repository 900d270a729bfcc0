/* One thread's accesses beside another's operations, with order from pthreads. */
// run: checks=memory
#include "memory/common/accesses.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static long unordered, joined, guarded;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *load_unordered(void *unused) {
    LOAD(unordered); // site: unordered_load
    return unused;
}

static void *store_in_order(void *unused) {
    STORE(joined, 1);
    pthread_mutex_lock(&mutex);
    STORE(guarded, 1);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void *store_in_window(void *unused) {
    STORE(cells[1], 0); // site: window_store
    return unused;
}

static void fetch(long *place) {
    GET_INTO(*place, 0);
    MPI_Win_flush(peer, win);
}

/* The other thread is over long before, but nothing says so. */
static void after_a_pause(void *(*body)(void *), void (*then)(void)) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, NULL) == 0);
    usleep(50 * 1000);
    then();
    pthread_join(thread, NULL);
}

static void fetch_unordered(void) {
    fetch(&unordered);
}

static void fetch_guarded(void) {
    pthread_mutex_lock(&mutex);
    fetch(&guarded);
    pthread_mutex_unlock(&mutex);
}

static void put_after_a_barrier(void) {
    MPI_Barrier(WORLD);
    PUT_FROM(one, 1);
    MPI_Win_flush(peer, win);
    MPI_Barrier(WORLD);
}

SCENARIO(by_a_thread_that_never_calls_mpi) {
    // expect: error result-buffer-accessed threads at=unordered_load
    // expect: error race-local at=window_store
    MPI_Win_lock_all(0, win);
    after_a_pause(load_unordered, fetch_unordered);
    fetch(&joined);
    after_a_pause(store_in_order, fetch_guarded);
    fetch(&joined);
    after_a_pause(store_in_window, put_after_a_barrier);
    MPI_Win_unlock_all(win);
}

static _Atomic int turn, arrivals;
static long handed_over;

static void await_turn(int mine) {
    while (atomic_load_explicit(&turn, memory_order_acquire) != mine)
        sched_yield();
}

static void *answer(void *unused) {
    STORE(handed_over, 1);
    atomic_store_explicit(&turn, 1, memory_order_release);
    await_turn(2);
    LOAD(handed_over);
    arrivals++;
    await_turn(3);
    return unused;
}

SCENARIO(in_order_by_atomics_of_their_own) {
    pthread_t thread;
    MPI_Win_lock_all(0, win);
    CHECK(pthread_create(&thread, NULL, answer, NULL) == 0);
    await_turn(1);
    fetch(&handed_over);
    atomic_store_explicit(&turn, 2, memory_order_release);
    while (atomic_fetch_add(&arrivals, 0) == 0)
        sched_yield();
    fetch(&handed_over);
    atomic_store_explicit(&turn, 3, memory_order_release);
    pthread_join(thread, NULL);
    MPI_Win_unlock_all(win);
}
