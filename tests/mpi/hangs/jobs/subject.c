/* The jobs that the Python tests in the folder above watch from outside. */
#include "hangs/common/waiting.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void announce_in_a_buffer(void) {
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    printf("rank %d got here\n", rank);
}

/* The file is for the test: a launcher may report another signal. */
static void die(int signal) {
    (void)signal;
    creat("was-killed", 0600);
    raise(SIGKILL);
}

static void *die_later(void *seconds) {
    sleep(*(unsigned *)seconds);
    die(0);
    return NULL;
}

/* As a scheduler does, with no chance to write anything. A timer would stand in a proof's way. */
static void be_killed_after(unsigned seconds) {
    static unsigned delay;
    pthread_t thread;
    delay = seconds;
    CHECK(pthread_create(&thread, NULL, die_later, &delay) == 0);
}

/* Rank 0 by a timer, and rank 1 by the end of a child. */
static void be_signalled_later(void) {
    CHECK(signal(rank == 0 ? SIGALRM : SIGCHLD, die) != SIG_ERR);
    if (rank == 0) {
        alarm(DAWDLE_S);
    } else if (fork() == 0) {
        sleep(DAWDLE_S);
        _exit(0);
    }
}

SCENARIO(deadlock) {
    announce_in_a_buffer();
    if (getenv("BE_KILLED"))
        be_killed_after(DAWDLE_S);
    if (getenv("SET_ALARM"))
        be_signalled_later();
    if (rank == 0)
        HOLD(1); // site: holder
    MPI_Barrier(WORLD);
    if (rank == 1)
        VISIT(1);       // site: visitor
    MPI_Barrier(WORLD); // site: barrier
}

/* Rank 0 waits for the last of many messages from rank 1, which wants the lock of rank 2 on one
 * window, which wants the lock of rank 0 on another. */
SCENARIO(intricate_deadlock) {
    enum { MESSAGES = 500 };
    static long values[MESSAGES];
    static MPI_Request requests[MESSAGES];
    static MPI_Status statuses[MESSAGES];
    MPI_Win first = win;
    open_window("shared");
    MPI_Win second = win;
    win = rank == 0 ? first : second;
    if (rank != 1)
        HOLD(0);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        for (int tag = 0; tag < MESSAGES; tag++)
            MPI_Irecv(&values[tag], 1, MPI_LONG, 1, tag, WORLD, &requests[tag]);
        MPI_Waitall(MESSAGES, requests, statuses);
    }
    for (int tag = 0; rank == 1 && tag < MESSAGES - 1; tag++)
        MPI_Send(&one, 1, MPI_LONG, 0, tag, WORLD);
    win = rank == 1 ? second : first;
    VISIT(0);
}

SCENARIO(slow_holder) {
    if (rank == 0)
        HOLD(1); // site: slow_holder
    MPI_Barrier(WORLD);
    if (rank == 0) {
        sleep(4);
        MPI_Win_unlock(1, win);
    } else {
        VISIT(1); // site: patient_visitor
    }
    printf("rank %d is done\n", rank);
}

SCENARIO(endless_polling) {
    be_killed_after(5);
    if (rank == 0) {
        MPI_Win_post(group_of(1), 0, win);
        for (int done = 0; !done; usleep(100))
            MPI_Win_test(win, &done); // site: poll
    }
    MPI_Barrier(WORLD); // site: behind_the_poll
}

SCENARIO(deadlock_without_rma) {
    be_killed_after(DAWDLE_S);
    VISIT(peer);
    RECEIVE(peer);
}

static void make_an_error(void) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = 0; rank == 1 && i < 3; i++)
        MPI_Win_flush(0, win); // site: error
}

SCENARIO(error_and_then_a_hang) {
    announce_in_a_buffer();
    make_an_error();
    if (rank == 0)
        MPI_Barrier(WORLD); // site: hung_barrier
    pause();
}

static void *compute(void *unused) {
    for (const time_t end = time(NULL) + 3; time(NULL) <= end;)
        continue;
    return unused;
}

/* For some seconds each, rank 0 is the only sign of life: as it computes, then as its other thread
 * does, and then as it sleeps. */
SCENARIO(error_and_then_work) {
    pthread_t thread;
    make_an_error();
    if (rank == 0) {
        compute(NULL);
        CHECK(pthread_create(&thread, NULL, compute, NULL) == 0);
        pthread_join(thread, NULL);
        sleep(3);
    }
    MPI_Barrier(WORLD);
    printf("rank %d is done\n", rank);
}

SCENARIO(imbalance) {
    if (rank == 0)
        sleep(3);
    MPI_Win_fence(0, win);
}
