/* Locks that come close to an exposure epoch and never meet one. Two hosts part LOCKER and OWNER.
 */
#include "support/scenario.h"

// run: ranks=4
// run: ranks=4 window=shared
// run: ranks=4 hosts=2
// run: ranks=4 hosts=2 window=shared
// expect: note shared-not-shareable repaired at=shared_window across-hosts optional

enum { BYSTANDER = 0, LOCKER = 1, OWNER = 2, ORIGIN = 3, TURNS = 100 };

/* How LOCKER and OWNER tell each other that their epoch has ended. Both call it. */
typedef void handover(int from, int to);

static MPI_Win flags;

static void by_barrier(int from, int to) {
    (void)from, (void)to;
    MPI_Barrier(MPI_COMM_WORLD);
}

static void by_message(int from, int to) {
    if (rank == from)
        MPI_Send(NULL, 0, MPI_INT, to, 0, MPI_COMM_WORLD);
    if (rank == to)
        MPI_Recv(NULL, 0, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void by_flag(int from, int to) {
    static long handovers;
    long seen = 0;
    handovers++;
    if (rank == from) {
        MPI_Accumulate(&handovers, 1, MPI_LONG, BYSTANDER, 0, 1, MPI_LONG, MPI_REPLACE, flags);
        MPI_Win_flush(BYSTANDER, flags);
    }
    while (rank == to && seen < handovers) {
        MPI_Fetch_and_op(NULL, &seen, MPI_LONG, BYSTANDER, 0, MPI_NO_OP, flags);
        MPI_Win_flush(BYSTANDER, flags);
        /* Within a host, MPICH 3 neither grants a lock nor yields in those. */
        MPI_Iprobe(from, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
    }
}

static void add_under_a_lock(int turn) {
    if (turn % 3 == 2) {
        MPI_Win_lock_all(0, win);
        ADD(OWNER);
        MPI_Win_unlock_all(win);
    } else {
        MPI_Win_lock(turn % 3 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, OWNER, 0, win);
        ADD(OWNER);
        MPI_Win_unlock(OWNER, win);
    }
}

static void add_in_an_exposure(void) {
    if (rank == ORIGIN) {
        MPI_Win_start(group_of(OWNER), 0, win);
        ADD(OWNER);
        MPI_Win_complete(win);
    } else if (rank == OWNER) {
        MPI_Win_post(group_of(ORIGIN), 0, win);
        MPI_Win_wait(win);
    }
}

static void take_turns(handover *hand_over) {
    clear_cells();
    for (int turn = 0; turn < TURNS; turn++) {
        if (rank == LOCKER)
            add_under_a_lock(turn);
        hand_over(LOCKER, OWNER);
        add_in_an_exposure();
        hand_over(OWNER, LOCKER);
    }
    CHECK(settled(0) == (rank == OWNER ? 2 * TURNS : 0));
}

static void open_flags(void) {
    long *flag = NULL;
    MPI_Win_allocate(64, sizeof *flag, MPI_INFO_NULL, MPI_COMM_WORLD, &flag, &flags);
    *flag = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, flags);
}

/* The window of flags is locked throughout, which is nothing to the exposed one. */
SCENARIO(taking_turns) {
    open_flags();
    take_turns(by_barrier);
    take_turns(by_message);
    take_turns(by_flag);
    MPI_Win_unlock_all(flags);
    MPI_Win_free(&flags);
}

/* A rank may lock others while it is exposed itself, and be locked while it accesses others. */
SCENARIO(other_ranks_are_locked) {
    for (int turn = 0; turn < TURNS; turn++) {
        if (rank == OWNER)
            MPI_Win_post(group_of(ORIGIN), 0, win);
        if (rank == ORIGIN) {
            MPI_Win_start(group_of(OWNER), 0, win);
            ADD(OWNER);
            MPI_Win_complete(win);
        } else {
            MPI_Win_lock(MPI_LOCK_SHARED, ORIGIN, 0, win);
            ADD(ORIGIN);
            MPI_Win_unlock(ORIGIN, win);
        }
        if (rank == OWNER)
            MPI_Win_wait(win);
    }
    CHECK(settled(0) == (rank == OWNER ? TURNS : rank == ORIGIN ? 3 * TURNS : 0));
}
