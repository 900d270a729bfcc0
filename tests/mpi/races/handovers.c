/* Order that comes through the window itself: MPI's locks, and flags and locks made of atomics. */
#include "races/common.h"

enum { FLAG = 32, OTHER_FLAG, TAIL, NEXT, IS_FREE, TICKETS, SERVING, ROUNDS = 5, NOBODY = 0 };

/* On ints, since Open MPI 4 crashes on a compare-and-swap of 8 bytes. */
static int atomic(MPI_Op op, int value, int target, int cell) {
    int old;
    MPI_Fetch_and_op(&value, &old, MPI_INT, target, cell, op, win);
    MPI_Win_flush(target, win);
    return old;
}

static int swap_if(int expected, int value, int target, int cell) {
    int old;
    MPI_Compare_and_swap(&value, &expected, &old, MPI_INT, target, cell, win);
    MPI_Win_flush(target, win);
    return old;
}

static int await_change(int from, int target, int cell) {
    int value = from;
    while (value == from)
        value = atomic(MPI_NO_OP, 0, target, cell);
    return value;
}

#define LOCKED(type, call) (MPI_Win_lock(type, 0, 0, win), call, MPI_Win_unlock(0, win))

/* Nothing is pending at the unlock, and yet the lock was taken. */
static void read_by_request(void) {
    MPI_Request request;
    MPI_Rget(got, BLOCK, MPI_LONG, 0, 0, BLOCK, MPI_LONG, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void under_locks(void) {
    for (int round = 0; round < ROUNDS; round++) {
        LOCKED(MPI_LOCK_EXCLUSIVE, WRITE(0, 0));
        LOCKED(MPI_LOCK_SHARED, READ(0, 0));
        LOCKED(MPI_LOCK_SHARED, read_by_request());
    }
    MPI_Barrier(WORLD);
    LOCKED(MPI_LOCK_SHARED, WRITE(0, 8)); // expect: error race-rma with=itself hint="shared locks"
    MPI_Barrier(WORLD);
}

/* Rank 1 raises it, and rank 2 waits for it. It lies at rank 3, which hears of it as the target. */
static void flag(void) {
    static int raised;
    ON(1, atomic(MPI_SUM, 1, 3, FLAG));
    ON(2, await_change(raised, 3, FLAG));
    raised++;
}

static void another_flag(void) {
    ON(1, atomic(MPI_SUM, 1, 3, OTHER_FLAG));
    ON(2, atomic(MPI_NO_OP, 0, 0, FLAG));
}

static void flag_polled_by_its_target(void) {
    ON(1, (MPI_Put(ones, 1, MPI_LONG, 2, FLAG, 1, MPI_LONG, win), MPI_Win_flush(2, win)));
    for (int found; rank == 2 && !((volatile long *)cells)[FLAG];) {
        MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Win_sync(win);
    }
}

static void behind_flags(void) {
    ACROSS(1, 2, flag());
    ACROSS(1, 2, flag_polled_by_its_target());
    ACROSS(2, 1, flag()); // expect: error race-rma with=itself

    ON(1, WRITE(0, 0)); // site: unflushed
    flag();
    TURN(2); // expect: error race-rma with=unflushed
    settle();
}

/* Mellor-Crummey and Scott's queue lock. Ranks are stored plus one. */
static void mcs_acquire(void) {
    atomic(MPI_REPLACE, NOBODY, rank, NEXT);
    atomic(MPI_REPLACE, false, rank, IS_FREE);
    const int before = atomic(MPI_REPLACE, rank + 1, 3, TAIL);
    if (before == NOBODY)
        return;
    atomic(MPI_REPLACE, rank + 1, before - 1, NEXT);
    await_change(false, rank, IS_FREE);
}

static void mcs_release(void) {
    if (swap_if(rank + 1, NOBODY, 3, TAIL) != rank + 1)
        atomic(MPI_REPLACE, true, await_change(NOBODY, rank, NEXT) - 1, IS_FREE);
}

static void ticket_acquire(void) {
    const int ticket = atomic(MPI_SUM, 1, 3, TICKETS);
    while (atomic(MPI_NO_OP, 0, 3, SERVING) != ticket)
        continue;
}

static void under_own_locks(void) {
    for (int round = 0; round < ROUNDS; round++) {
        mcs_acquire();
        TURN(rank);
        mcs_release();
    }
    settle();
    for (int round = 0; round < ROUNDS; round++) {
        ticket_acquire();
        TURN(rank);
        atomic(MPI_SUM, 1, 3, SERVING);
    }
    settle();
}

/* The release flushes rank 3 alone, since no rank waits in the queue. */
static void released_before_the_flush(void) {
    for (int holder = 1; holder <= 2; holder++) {
        if (rank == holder) {
            mcs_acquire();
            WRITE(0, 0); // expect: error race-rma with=itself ranks=1,2
            mcs_release();
        }
        MPI_Barrier(WORLD);
    }
    settle();
}

SCENARIO(locks_and_flags) {
    // run: checks=races ranks=4
    // run: checks=races ranks=4 hosts=2
    under_locks();
    MPI_Win_lock_all(0, win);
    ACROSS(1, 2, another_flag()); // expect: error race-rma with=itself
    released_before_the_flush();
    behind_flags();
    under_own_locks();
    MPI_Win_unlock_all(win);
}
