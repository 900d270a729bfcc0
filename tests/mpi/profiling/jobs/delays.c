/* Rank 1 makes rank 0 wait. Both print the times that a profile should find. */
#include "support/scenario.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { DELAY_US = 400000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Rank 0 makes the call at once, and rank 1 makes its own after the delay. */
#define WAITS(call)                                                                                \
    do {                                                                                           \
        const double start = now();                                                                \
        call;                                                                                      \
        printf("start %f\nend %f\n", start, now());                                                \
    } while (0)

#define LOCKED_PUT() (MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win), PUT(1), MPI_Win_unlock(1, win))
#define FETCH(into)                                                                                \
    (MPI_Fetch_and_op(&one, into, MPI_LONG, 1, 0, MPI_SUM, win), MPI_Win_flush(1, win))

static void delay(void) {
    usleep(DELAY_US);
    printf("release %f\n", now());
}

SCENARIO(late_fence) {
    MPI_Win_fence(0, win);
    if (rank == 0) {
        WAITS(MPI_Win_fence(0, win)); // site: waiter
    } else {
        delay();
        MPI_Win_fence(0, win); // site: culprit
    }
}

SCENARIO(late_post) {
    MPI_Barrier(WORLD);
    if (rank == 0) {
        WAITS((MPI_Win_start(group_of(1), 0, win), PUT(1), MPI_Win_complete(win))); // site: waiter
    } else {
        delay();
        MPI_Win_post(group_of(0), 0, win); // site: culprit
        MPI_Win_wait(win);
    }
}

SCENARIO(late_complete) {
    if (rank == 0) {
        MPI_Win_post(group_of(1), 0, win);
        WAITS(MPI_Win_wait(win)); // site: waiter
    } else {
        MPI_Win_start(group_of(0), 0, win);
        delay();
        MPI_Win_complete(win); // site: culprit
    }
}

SCENARIO(held_lock) {
    if (rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win); // site: culprit
    MPI_Barrier(WORLD);
    if (rank == 0) {
        WAITS(LOCKED_PUT()); // site: waiter
    } else {
        delay();
        MPI_Win_unlock(1, win);
    }
    MPI_Barrier(WORLD);
}

SCENARIO(busy_target) {
    long got = 0;
    MPI_Win_lock_all(0, win); // site: culprit
    MPI_Barrier(WORLD);
    if (rank == 0) {
        usleep(DELAY_US / 4);
        WAITS(FETCH(&got)); // site: waiter
    } else {
        usleep(DELAY_US / 4);
        delay();
    }
    MPI_Barrier(WORLD);
    MPI_Win_unlock_all(win);
}

/* Each wait is far shorter than a tick of the clock. */
SCENARIO(many_short_waits) {
    double waited = 0;
    for (int is_early = 1; is_early; MPI_Bcast(&is_early, 1, MPI_INT, 0, WORLD)) {
        for (int step = 0; step < 200; step++) {
            const double start = now();
            while (rank == 1 && now() < start + 10e-6)
                continue;
            MPI_Win_fence(0, win); // site: waiter
            waited += now() - start;
        }
        is_early = waited < 1;
    }
    if (rank == 0)
        printf("waited %f\n", waited);
}

static __attribute__((noinline)) void put_through_wrapper(int count) {
    static const long zeros[CELLS];
    CHECK(MPI_Put(zeros, count, MPI_LONG, peer, 0, count, MPI_LONG, win) == 0); // site: wrapper
    MPI_Win_flush(peer, win);
}

static void *put_in_thread(void *unused) {
    for (int i = 0; i < 10; i++)
        put_through_wrapper(4); // site: threaded
    return unused;
}

THREADED_SCENARIO(counted_calls) {
    pthread_t thread;
    MPI_Win_set_name(win, "cells");
    MPI_Win_lock_all(0, win);
    if (pthread_create(&thread, NULL, put_in_thread, NULL) != 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    pthread_join(thread, NULL);
    for (int i = 0; i < 20000; i++) {
        put_through_wrapper(1); // site: often
        put_through_wrapper(1); // site: as_often
    }
    MPI_Win_unlock_all(win);
}

SCENARIO(flushes_of_two_targets) {
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < 100; i++) {
        ADD(rank), ADD(peer);
        MPI_Win_flush(peer, win);
        ADD(peer);
        MPI_Win_flush(peer, win);
        MPI_Win_flush(rank, win); // site: needed
        MPI_Win_flush(rank, win); // site: needless
    }
    MPI_Win_unlock_all(win);
}

SCENARIO(window_made_on_two_lines) {
    static long memory[CELLS];
    if (rank == 0)
        MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, WORLD, &win);
    __asm__ volatile("" ::: "memory");
    if (rank != 0)
        MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_lock(rank == 0 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, win);
    MPI_Win_unlock(0, win);
    MPI_Win_free(&win);
}

static void *wait_for_lock(void *unused) {
    LOCKED_PUT();
    return unused;
}

THREADED_SCENARIO(threads_wait_for_a_lock) {
    pthread_t threads[3];
    if (rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    MPI_Barrier(WORLD);
    for (int i = 0; i < 3 && rank == 0; i++)
        CHECK(pthread_create(&threads[i], NULL, wait_for_lock, NULL) == 0);
    for (int i = 0; i < 3 && rank == 0; i++)
        pthread_join(threads[i], NULL);
    if (rank == 1) {
        delay();
        MPI_Win_unlock(1, win);
    }
    MPI_Barrier(WORLD);
}
