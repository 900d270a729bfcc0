/* A mutex orders only those that take it, however many others there are. */
#include "races/common.h"
#include "support/threads.h"

#include <pthread.h>
#include <sched.h>

enum { MUTEXES = 4000 };

static pthread_mutex_t common = PTHREAD_MUTEX_INITIALIZER;
static bool takes_common;
static atomic_int turn; /* which rmaguard cannot see */

static void take_own_mutexes(int thread) {
    static pthread_mutex_t own[2][MUTEXES];
    for (int i = 0; i < MUTEXES; i++) {
        pthread_mutex_lock(&own[thread][i]);
        pthread_mutex_unlock(&own[thread][i]);
    }
}

static void update_in_turn(int thread) {
    while (turn != thread)
        sched_yield();
    take_own_mutexes(thread);
    if (takes_common)
        pthread_mutex_lock(&common);
    TURN(0); // site: update
    if (takes_common)
        pthread_mutex_unlock(&common);
    take_own_mutexes(thread);
    for (turn++; turn != 2;)
        sched_yield();
}

static void update_twice(void) {
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        run_threads(2, update_in_turn);
    MPI_Win_unlock_all(win);
}

THREADED_SCENARIO(other_mutexes_give_no_order) {
    // skip: thread: it brings a malloc that we do not know, so order is assumed
    // run: checks=races
    // expect: warning race-rma at=update with=update
    update_twice();
}

THREADED_SCENARIO(more_mutexes_than_memory) {
    // run: checks=races race-memory=1
    takes_common = true;
    update_twice();
}
