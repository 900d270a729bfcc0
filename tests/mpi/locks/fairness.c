/* Busy threads go on until someone else has had its turns, so starving it is a hang. */
#include "support/threads.h"

#include <unistd.h>

// expect: error thread-epoch-race repaired threads at=lock also=lock

enum { THREADS = 4, TURNS = 20 };

static int busy_type, other_type;
static unsigned hold_us;
static atomic_long turns_taken;

/* Not inlined, so that all threads lock at one call site. */
__attribute__((noinline)) static long visit(int type, const long *amount, unsigned stay_us) {
    long before = 0;
    MPI_Win_lock(type, 0, 0, win); // site: lock
    MPI_Fetch_and_op(amount, &before, MPI_LONG, 0, 0, MPI_SUM, win);
    MPI_Win_flush(0, win);
    usleep(stay_us);
    MPI_Win_unlock(0, win);
    return before;
}

static void stay_busy(int thread) {
    const long nothing = 0;
    /* Different lengths keep the epochs from ending together. */
    while (visit(busy_type, &nothing, hold_us + hold_us * (unsigned)thread / 3) < TURNS)
        turns_taken++;
}

static void await_busy_threads(void) {
    while (turns_taken < 3L * THREADS)
        usleep(1000);
}

static void take_turns(void) {
    for (int i = 0; i < TURNS; i++) {
        visit(other_type, &one, 0);
        usleep(2 * hold_us); /* lets the others crowd in again */
    }
}

static void compete_in_one_process(int thread) {
    if (thread > 0) {
        stay_busy(thread);
        return;
    }
    await_busy_threads();
    take_turns();
}

static void thread_against_threads(int busy, int other) {
    busy_type = busy, other_type = other, hold_us = 200;
    if (rank == 1)
        run_threads(THREADS, compete_in_one_process);
    CHECK(settled(0) == (rank == 0 ? TURNS : 0));
}

THREADED_SCENARIO(writer_among_writers) {
    thread_against_threads(MPI_LOCK_EXCLUSIVE, MPI_LOCK_EXCLUSIVE);
}

THREADED_SCENARIO(writer_among_readers) {
    thread_against_threads(MPI_LOCK_SHARED, MPI_LOCK_EXCLUSIVE);
}

THREADED_SCENARIO(reader_among_writers) {
    thread_against_threads(MPI_LOCK_EXCLUSIVE, MPI_LOCK_SHARED);
}

static void compete_with_rank_0(int thread) {
    if (thread > 0) {
        stay_busy(thread);
        return;
    }
    await_busy_threads();
    MPI_Barrier(MPI_COMM_WORLD);
}

static void process_against_threads(unsigned hold) {
    busy_type = MPI_LOCK_SHARED, other_type = MPI_LOCK_EXCLUSIVE, hold_us = hold;
    if (rank == 1) {
        run_threads(THREADS + 1, compete_with_rank_0);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        take_turns();
    }
    CHECK(settled(0) == (rank == 0 ? TURNS : 0));
}

THREADED_SCENARIO(remote_writer_among_brief_readers) {
    process_against_threads(50);
}

/* These epochs outlast a short wait, so waiters that then joined would never let go. */
THREADED_SCENARIO(remote_writer_among_slow_readers) {
    process_against_threads(5000);
}
