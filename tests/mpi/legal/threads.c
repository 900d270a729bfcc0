/* Threads that use one window as the standard allows. */
#include "support/threads.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 200 };

static void add_and_flush(int thread) {
    (void)thread;
    for (int i = 0; i < ROUNDS; i++) {
        ADD(peer);
        MPI_Win_flush(peer, win);
    }
}

THREADED_SCENARIO(many_threads_in_one_epoch) {
    MPI_Win_lock_all(0, win);
    run_threads(THREADS, add_and_flush);
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == (long)THREADS * ROUNDS);
}

static void lock_under_a_mutex(int thread) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&mutex);
        MPI_Win_lock(thread % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, peer, 0, win);
        ADD(peer);
        MPI_Win_unlock(peer, win);
        pthread_mutex_unlock(&mutex);
    }
}

THREADED_SCENARIO(epochs_kept_apart_by_the_program) {
    run_threads(THREADS, lock_under_a_mutex);
    CHECK(settled(0) == (long)THREADS * ROUNDS);
}

static void lock_own_target(int thread) {
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, thread, 0, win);
        ADD(thread);
        meet(); /* only passes if both locks are held at once */
        MPI_Win_unlock(thread, win);
    }
}

THREADED_SCENARIO(different_targets_at_once) {
    if (rank == 0)
        run_threads(2, lock_own_target);
    CHECK(settled(0) == ROUNDS);
}

/* The roles rotate, so each thread locks again after another has unlocked for it. */
static void pass_the_epoch_on(int thread) {
    for (int i = 0; i < ROUNDS; i++) {
        const bool all = i % 2;
        const int role = (thread + i) % 3;
        if (role == 0)
            (void)(all ? MPI_Win_lock_all(0, win) : MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win));
        meet();
        if (role == 1)
            ADD(peer);
        meet();
        if (role == 2)
            (void)(all ? MPI_Win_unlock_all(win) : MPI_Win_unlock(peer, win));
        meet();
    }
}

THREADED_SCENARIO(one_locks_one_operates_one_unlocks) {
    // run: fixups=all
    // run: fixups=none
    run_threads(3, pass_the_epoch_on);
    CHECK(settled(0) == ROUNDS);
}
