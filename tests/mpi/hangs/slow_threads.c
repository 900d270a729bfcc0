/* Legal programs with a cycle in them, but for one thread of rank 0 that is outside MPI. In the end
 * that thread releases the lock that rank 1 wants. */
#include "hangs/common/waiting.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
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
    CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0); /* By default, SIGALRM. */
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

static void wait_for_a_child(void) {
    pid_t child = fork();
    if (child == 0) {
        dawdle();
        _exit(0);
    }
    while (sem_wait(&rung) != 0)
        continue;
    CHECK(waitpid(child, NULL, 0) == child);
}

THREADED_SCENARIO(thread_that_a_child_wakes) {
    sem_init(&rung, false, 0);
    CHECK(signal(SIGCHLD, ring) != SIG_ERR);
    depend_on_a_thread(wait_for_a_child);
}

static void wait_to_be_rung(void) {
    while (sem_wait(&rung) != 0)
        continue;
}

/* Rank 2 stands for any other process, such as a scheduler that asks for a checkpoint. */
THREADED_SCENARIO(thread_that_another_process_wakes) {
    // run: ranks=3
    int pid = getpid();
    sem_init(&rung, false, 0);
    CHECK(signal(SIGUSR1, ring) != SIG_ERR);
    MPI_Bcast(&pid, 1, MPI_INT, 0, WORLD);
    if (rank < 2) {
        depend_on_a_thread(wait_to_be_rung);
    } else {
        MPI_Barrier(WORLD);
        dawdle();
        CHECK(kill(pid, SIGUSR1) == 0);
    }
}

static int queue[2];
static bool is_starting;

static void *serve_queue(void *unused) {
    CHECK(read(queue[0], &(char){0}, 1) == 1);
    /* Watching a thread must not interrupt it. */
    CHECK(poll(NULL, 0, DAWDLE_S * 1000) == 0);
    sem_post(&rung);
    return unused;
}

/* Every library asks for this inside MPI_Init, where a GPU runtime would start its thread. */
__attribute__((visibility("default"))) int gethostname(char *name, size_t size) {
    struct utsname system;
    pthread_t thread;
    if (is_starting) {
        is_starting = false;
        CHECK(pthread_create(&thread, NULL, serve_queue, NULL) == 0);
        pthread_detach(thread);
    }
    uname(&system);
    snprintf(name, size, "%s", system.nodename);
    return 0;
}

static void wait_for_the_runtime(void) {
    CHECK(write(queue[1], "", 1) == 1);
    wait_to_be_rung();
}

UNSTARTED_SCENARIO(thread_that_a_runtime_wakes) {
    int provided = 0;
    sem_init(&rung, false, 0);
    CHECK(pipe(queue) == 0);
    is_starting = true;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK(!is_starting);
    open_window("allocate");
    depend_on_a_thread(wait_for_the_runtime);
}
