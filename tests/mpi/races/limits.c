/* What is still reported when the job ends early, and that no full table is a pass. */
#include "races/common.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

SCENARIO(before_abort) {
    // run: checks=races aborts
    MPI_Win_lock_all(0, win);
    TURN(1); // site: completed
    ON(1, (WRITE(0, BLOCK), MPI_Win_flush(0, win)));
    if (rank == 0) {
        /* This fixes the timing, and a block is too long to give order as a flag. */
        for (int found; !((volatile long *)cells)[BLOCK];)
            MPI_Iprobe(1, 0, WORLD, &found, MPI_STATUS_IGNORE);
        WRITE(0, 0); // expect: error race-rma with=completed
        MPI_Abort(WORLD, 1);
        pause(); /* Newer MPICH may return, and leave the rest to its launcher. */
    }
    MPI_Barrier(WORLD);
}

SCENARIO(capped) {
    // run: checks=races race-memory=1 window=none incomplete
    // expect: note races-capped anywhere several
    enum { SCATTERED = 20000 };
    MPI_Win_allocate(sizeof(long) * 2 * SCATTERED, sizeof(long), MPI_INFO_NULL, WORLD, &cells,
                     &win);
    MPI_Win_lock_all(0, win);
    for (int round = 0; round < 2; round++) { /* What is forgotten must not come back as a race. */
        for (int cell = 0; rank == round && cell < 2 * SCATTERED; cell += 2)
            MPI_Put(ones, 1, MPI_LONG, 0, cell, 1, MPI_LONG, win);
        settle();
    }
    TURN(rank); // expect: error race-rma with=itself
    MPI_Win_unlock_all(win);
}

SCENARIO(capped_with_no_race_found) {
    // run: checks=races race-memory=1 incomplete
    // expect: note races-capped anywhere message="raise --race-memory"
    enum { GETS = 20000 };
    static long results[2 * GETS];
    MPI_Win_fence(0, win);
    for (int i = 0; rank == 0 && i < 2 * GETS; i += 2)
        MPI_Get(&results[i], 1, MPI_LONG, 1, 0, 1, MPI_LONG, win);
    MPI_Win_fence(0, win);
}

SCENARIO(window_too_large_to_copy) {
    // run: checks=races race-memory=1 window=none incomplete
    MPI_Win_allocate(1 << 20, 1, MPI_INFO_NULL, WORLD, &cells, &win);
    MPI_Win_fence(0, win);
    MPI_Win_fence(MPI_MODE_NOSTORE, win);
}

enum { LONG_LOOP_WINDOW = 64 << 10 };

/* Copying the window has ended by then. */
static char *after_many_fences(void) {
    MPI_Win_allocate(LONG_LOOP_WINDOW, 1, MPI_INFO_NULL, WORLD, &cells, &win);
    for (int i = 0; i < 10; i++)
        MPI_Win_fence(0, win);
    return (char *)cells + LONG_LOOP_WINDOW - 1;
}

SCENARIO(only_nostore_after_many_fences) {
    // run: checks=races race-memory=1 window=none incomplete racy
    ++*after_many_fences();
    MPI_Win_fence(MPI_MODE_NOSTORE, win);
}

static void steps_that_assert(char *last, int false_step) {
    for (volatile int step = 0; step < 3; step++) { /* Unrolled, it would have three call sites. */
        ++*last;
        MPI_Win_fence(0, win);
        if (step == false_step)
            ++*last;
        MPI_Win_fence(MPI_MODE_NOSTORE, win); // site: asserted
    }
}

SCENARIO(true_nostores_after_many_fences) {
    // run: checks=races race-memory=1 window=none
    steps_that_assert(after_many_fences(), -1);
}

SCENARIO(false_nostore_after_many_fences) {
    // run: checks=races race-memory=1 window=none
    // expect: error nostore-violated at=asserted
    steps_that_assert(after_many_fences(), 1);
}

/* So many records are retired at a barrier, unless they are needed. */
SCENARIO(nostore_after_settled_puts) {
    // run: checks=races race-memory=8 window=none
    // run: checks=races race-memory=8 window=none hosts=2 mpi=mpich
    enum { LENGTH = 10000 };
    MPI_Win_allocate(sizeof(long) * LENGTH, sizeof(long), MPI_INFO_NULL, WORLD, &cells, &win);
    for (long round = 1; round <= 2; round++) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
        for (int cell = 0; cell < LENGTH; cell += 2)
            MPI_Put(&round, 1, MPI_LONG, peer, cell, 1, MPI_LONG, win);
        MPI_Win_unlock(peer, win);
        MPI_Barrier(WORLD);
        MPI_Barrier(WORLD);
        cells[LENGTH - 1] += round == 2;
        // expect: error nostore-violated count=2 message="byte 79992"
        MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOSUCCEED, win);
    }
}

enum { THREADS = 17 }; /* the first and the last share an entry of the clock */

static atomic_int turn;
static bool takes_mutex;

/* An atomic, which rmaguard cannot see, gives each its turn and keeps all alive. */
static void *update_in_turn(void *argument) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    const int thread = (int)(size_t)argument;
    while (turn != thread)
        usleep(1000);
    if (takes_mutex)
        pthread_mutex_lock(&mutex);
    if (thread == 0 || thread == THREADS - 1)
        TURN(0);
    if (takes_mutex)
        pthread_mutex_unlock(&mutex);
    for (turn++; turn != THREADS;)
        usleep(1000);
    return NULL;
}

static void crowd(void) {
    pthread_t threads[THREADS];
    MPI_Win_lock_all(0, win);
    turn = -1;
    for (size_t i = 0; rank == 0 && i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, update_in_turn, (void *)i) == 0);
    turn = 0;
    for (size_t i = 0; rank == 0 && i < THREADS; i++)
        pthread_join(threads[i], NULL);
    TURN(0);
    MPI_Win_unlock_all(win);
}

THREADED_SCENARIO(race_of_threads_that_share_an_entry) {
    // skip: thread: it brings a malloc that we do not know, so order is assumed
    // run: checks=races incomplete racy
    crowd();
}

THREADED_SCENARIO(order_of_threads_that_share_an_entry) {
    // run: checks=races
    takes_mutex = true;
    crowd();
}

static void *issue_update(void *argument) {
    while (turn != 0)
        usleep(1000);
    if ((size_t)argument == THREADS - 2) /* shares the main thread's entry */
        WRITE(0, 0);
    return NULL;
}

THREADED_SCENARIO(fence_for_a_thread_that_shares_the_entry) {
    // run: checks=races
    pthread_t threads[THREADS];
    MPI_Win_fence(0, win);
    turn = -1;
    for (size_t i = 0; rank == 0 && i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, issue_update, (void *)i) == 0);
    turn = 0;
    for (size_t i = 0; rank == 0 && i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Win_fence(0, win);
    ON(0, WRITE(0, 0));
    MPI_Win_fence(0, win);
}
