/* One thread's accesses beside another's operations, with order from pthreads. */
// run: checks=memory
#include "memory/common/accesses.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static long unordered, joined, guarded;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *load_unordered(void *unused) {
    LOAD(unordered); // expect: error result-buffer-accessed threads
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
    STORE(cells[1], 0); // expect: error race-local
    return unused;
}

static void fetch(long *place) {
    GET_INTO(*place, 0);
    MPI_Win_flush(peer, win);
}

/* The other thread is over long before, but nothing says so. */
static void after_a_pause(void *(*routine)(void *), void (*then)(void)) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, NULL) == 0);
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
    MPI_Win_lock_all(0, win);
    after_a_pause(load_unordered, fetch_unordered);
    fetch(&joined);
    after_a_pause(store_in_order, fetch_guarded);
    fetch(&joined);
    after_a_pause(store_in_window, put_after_a_barrier);
    MPI_Win_unlock_all(win);
}
