/* What orders the threads of one rank. They never overlap here: an atomic, which rmaguard cannot
 * see, gives each its turn. */
#include "support/threads.h"
#include "races/common.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

static atomic_int turn;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spinlock;
static sem_t semaphore;
static void (*action)(int thread);

static void await_turn(int number) {
    while (turn != number)
        sched_yield();
}

static void act_in_turn(int thread) {
    await_turn(thread);
    action(thread);
    turn++;
    await_turn(2); /* A thread that has ended may leave its clock's entry to the next. */
}

static void in_turn(void (*body)(int thread)) {
    turn = 0;
    action = body;
    if (rank == 0)
        run_threads(2, act_in_turn);
}

#define UPDATE() (WRITE(1, 0), MPI_Win_flush(1, win))

static void under_mutex(int thread) {
    (void)thread;
    pthread_mutex_lock(&mutex);
    UPDATE();
    pthread_mutex_unlock(&mutex);
}

static void under_rwlock(int thread) {
    CHECK((thread ? pthread_rwlock_rdlock(&rwlock) : pthread_rwlock_wrlock(&rwlock)) == 0);
    UPDATE();
    pthread_rwlock_unlock(&rwlock);
}

static void under_spinlock(int thread) {
    (void)thread;
    pthread_spin_lock(&spinlock);
    UPDATE();
    pthread_spin_unlock(&spinlock);
}

static void with_semaphore(int thread) {
    (void)thread;
    sem_wait(&semaphore);
    UPDATE();
    sem_post(&semaphore);
}

static void across_barrier(int thread) {
    if (thread == 1)
        meet();
    UPDATE();
    if (thread == 0)
        meet();
}

/* The waiter has the mutex first, so only its return from the wait orders it. */
static void across_condition(int thread) {
    static atomic_bool is_written;
    if (thread == 0) {
        await_turn(3);
        UPDATE();
        pthread_mutex_lock(&mutex);
        is_written = true;
        pthread_cond_signal(&condition);
        pthread_mutex_unlock(&mutex);
        return;
    }
    pthread_mutex_lock(&mutex);
    turn = 3;
    while (!is_written)
        pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
    UPDATE();
}

static void under_two_mutexes(int thread) {
    static pthread_mutex_t own[] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
    pthread_mutex_lock(&own[thread]);
    UPDATE(); // expect: warning race-rma with=itself threads hint="--checks memory"
    pthread_mutex_unlock(&own[thread]);
}

static void flushing_too_late(int thread) {
    (void)thread;
    pthread_mutex_lock(&mutex);
    WRITE(1, 0); // expect: warning race-rma with=itself threads
    pthread_mutex_unlock(&mutex);
    MPI_Win_flush(1, win);
}

/* The second thread's flush covers the first's put, though the first's own flush comes sooner. */
static void flushing_for_the_other(int thread) {
    pthread_mutex_lock(&mutex);
    if (thread == 1)
        MPI_Win_flush(1, win);
    WRITE(1, 0);
    pthread_mutex_unlock(&mutex);
    MPI_Win_flush(1, win);
}

static void locking_under_mutex(int thread) {
    (void)thread;
    pthread_mutex_lock(&mutex);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    WRITE(1, 0);
    MPI_Win_unlock(1, win);
    pthread_mutex_unlock(&mutex);
}

static void locking_by_luck(int thread) {
    // expect: warning thread-epoch-race repaired message="only their timing kept them apart"
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    WRITE(1, thread ? BLOCK : 0);
    MPI_Win_unlock(1, win);
}

THREADED_SCENARIO(ordered_or_lucky) {
    // skip: thread: it brings a malloc that we do not know, so order is assumed
    // run: checks=races
    // run: checks=races hosts=2 mpi=mpich
    pthread_spin_init(&spinlock, PTHREAD_PROCESS_PRIVATE);
    sem_init(&semaphore, 0, 1);
    MPI_Win_lock_all(0, win);
    ON(0, UPDATE());
    in_turn(under_mutex);
    in_turn(under_rwlock);
    in_turn(under_spinlock);
    in_turn(with_semaphore);
    if (rank == 0) {
        run_threads(2, across_barrier);
        run_threads(2, across_condition);
        UPDATE();
    }
    in_turn(under_two_mutexes);
    in_turn(flushing_too_late);
    in_turn(flushing_for_the_other);
    MPI_Win_unlock_all(win);
    MPI_Barrier(WORLD);
    in_turn(locking_under_mutex);
    in_turn(locking_by_luck);
}
