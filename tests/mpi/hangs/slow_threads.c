/* Legal programs with a cycle in them, but for one thread of rank 0 that is outside MPI. In the end
 * that thread releases the lock that rank 1 wants. */
#include "hangs/common/waiting.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static void (*delay)(void);

static void unlock_late_or_receive(int thread) {
    if (thread == 0) {
        delay();
        MPI_Win_unlock(1, win);
    } else {
        RECEIVE(1);
    }
}

static void depend_on_a_thread(void (*in)(void)) {
    delay = in;
    if (rank == 0)
        HOLD(1);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        run_threads(2, unlock_late_or_receive);
    } else {
        VISIT(1);
        SEND(0);
        CHECK(cells[0] == 1);
    }
}

THREADED_SCENARIO(thread_that_sleeps) {
    // run: window=shared
    // run: hosts=2 mpi=mpich
    depend_on_a_thread(dawdle);
}

static void compute(void) {
    for (const time_t end = time(NULL) + DAWDLE_S; time(NULL) <= end;)
        continue;
}

THREADED_SCENARIO(thread_that_computes) {
    depend_on_a_thread(compute);
}

static void wait_until_a_deadline(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    const struct timespec deadline = {.tv_sec = time(NULL) + DAWDLE_S + 1};
    pthread_mutex_lock(&mutex);
    while (pthread_cond_timedwait(&never, &mutex, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&mutex);
}

THREADED_SCENARIO(thread_in_a_timed_wait) {
    depend_on_a_thread(wait_until_a_deadline);
}

static sem_t rung;

static void ring(int signal) {
    (void)signal;
    sem_post(&rung);
}

static void wait_for_an_alarm(void) {
    alarm(DAWDLE_S);
    while (sem_wait(&rung) != 0)
        continue;
}

static void wait_for_a_timer(void) {
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0); /* It sends SIGALRM. */
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = DAWDLE_S}, NULL);
    while (sem_wait(&rung) != 0)
        continue;
}

static void depend_on_a_signal(void (*wait)(void)) {
    sem_init(&rung, false, 0);
    CHECK(signal(SIGALRM, ring) != SIG_ERR);
    depend_on_a_thread(wait);
}

THREADED_SCENARIO(thread_that_an_alarm_wakes) {
    depend_on_a_signal(wait_for_an_alarm);
}

THREADED_SCENARIO(thread_that_a_timer_wakes) {
    depend_on_a_signal(wait_for_a_timer);
}
