/* Direct accesses on one host, ordered with operations from the other by each kind of epoch. */
#include "support/scenario.h"

// run: window=shared ranks=4 hosts=2
// expect: note shared-not-shareable repaired at=shared_window

enum { ROUNDS = 50 };

/* Ranks 0 and 1 are on one host, 2 and 3 on the other. */
#define NEAR (rank ^ 1)
#define FAR (rank ^ 2)

static long *cells_of(int owner) {
    MPI_Aint size = 0;
    int unit = 0;
    long *base = NULL;
    MPI_Win_shared_query(win, owner, &size, &unit, &base);
    return size > 0 ? base : NULL;
}

/* A store by the owner's neighbour is got from afar, and a put from afar is loaded by it. */
static void relay(void (*synchronise)(void)) {
    long *near = cells_of(NEAR);
    for (long round = 1; round <= ROUNDS; round++) {
        long got = 0;
        near[0] = round;
        synchronise();
        CHECK(cells[0] == round);
        MPI_Get(&got, 1, MPI_LONG, FAR, 0, 1, MPI_LONG, win);
        MPI_Put(&round, 1, MPI_LONG, FAR, 1, 1, MPI_LONG, win);
        synchronise();
        synchronise(); /* the owner has seen the put; now its neighbour may */
        CHECK(got == round && near[1] == round);
    }
}

static void fence(void) {
    MPI_Win_fence(0, win);
}

SCENARIO(between_fences) {
    fence();
    relay(fence);
}

static void open_pscw(void) {
    MPI_Win_post(everyone(), 0, win);
    MPI_Win_start(everyone(), 0, win);
}

static void close_pscw(void) {
    MPI_Win_complete(win);
    MPI_Win_wait(win);
}

static void next_pscw(void) {
    close_pscw();
    open_pscw();
}

SCENARIO(between_post_and_wait) {
    open_pscw();
    relay(next_pscw);
    close_pscw();
}

static void flush_and_sync(void) {
    MPI_Win_flush_all(win);
    MPI_Win_sync(win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(win);
}

SCENARIO(inside_lock_all) {
    MPI_Win_lock_all(0, win);
    relay(flush_and_sync);
    MPI_Win_unlock_all(win);
}

/* A lock on a rank of this host must be held when the call returns, or the load is too early. */
static void count_under_exclusive_locks(long most) {
    enum { OWNER = 1, SECONDS = 15 };
    volatile long *counter = cells_of(OWNER);
    long increments = 0;
    for (const double end = MPI_Wtime() + SECONDS; increments < most && MPI_Wtime() < end;
         increments++) {
        long value = 0;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, OWNER, 0, win);
        if (counter) {
            int pending = 0;
            value = *counter;
            /* Lets the other host's operations in, if the lock does not keep them out. */
            MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &pending, MPI_STATUS_IGNORE);
            *counter = value + 1;
        } else {
            MPI_Fetch_and_op(&one, &value, MPI_LONG, OWNER, 0, MPI_SUM, win);
        }
        MPI_Win_unlock(OWNER, win);
    }
    MPI_Allreduce(MPI_IN_PLACE, &increments, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK(settled(0) == (rank == OWNER ? increments : 0));
}

SCENARIO(under_exclusive_locks) {
    count_under_exclusive_locks(300);
}

/* The watchdog then asks what the other host's ranks keep fetching. */
SCENARIO(under_exclusive_locks_for_seconds) {
    // run: window=shared ranks=4 hosts=2 mpi=openmpi
    count_under_exclusive_locks(8000);
}
