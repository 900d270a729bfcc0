/* Ranks that each hold a lock and want another's. */
#include "hangs/common/waiting.h"

#include <unistd.h>

// expect: error deadlock anywhere hint="take locks in one order"
// expect: note shared-not-shareable at=shared_window repaired across-hosts optional

SCENARIO(opposite_orders) {
    // run: deadlock
    // run: deadlock window=shared
    // run: deadlock window=shared hosts=2
    HOLD(rank); // stuck: holder 0,1
    MPI_Barrier(WORLD);
    VISIT(peer); // stuck: wait 0,1
}

SCENARIO(ring_of_four) {
    // run: deadlock ranks=4 hosts=2 window=create
    // run: deadlock ranks=4 hosts=2 window=shared round-robin
    HOLD(peer); // stuck: holder 0,1,2,3
    MPI_Barrier(WORLD);
    VISIT((peer + 1) % ranks); // stuck: wait 0,1,2,3
}

/* Between hosts Open MPI returns from a lock at once, and blocks where it needs the lock. */
SCENARIO(blocked_after_the_lock) {
    // run: deadlock ranks=4 hosts=2 round-robin mpi=openmpi
    // skip: openmpi5: it blocks in MPI_Win_lock itself
    const int wanted = (peer + 1) % ranks;
    long value = 0;
    MPI_Request request;
    HOLD(peer); // stuck: holder 0,1,2,3
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, wanted, 0, win);
    if (rank == 0) {
        MPI_Win_flush(wanted, win); // stuck: wait 0
    } else if (rank == 1) {
        MPI_Win_unlock(wanted, win); // stuck: wait 1
    } else if (rank == 2) {
        MPI_Win_flush_all(win); // stuck: wait 2
    } else {
        MPI_Rget(&value, 1, MPI_LONG, wanted, 0, 1, MPI_LONG, win, &request); // stuck: wait 3
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

SCENARIO(across_two_windows) {
    // run: deadlock window=shared
    MPI_Win ours = win;
    open_window("allocate");
    const MPI_Win windows[] = {ours, win};
    win = windows[rank];
    HOLD(0); // stuck: holder 0,1
    MPI_Barrier(WORLD);
    win = windows[peer];
    VISIT(0); // stuck: wait 0,1
}

SCENARIO(lock_all_against_a_writer) {
    // run: deadlock
    // run: deadlock window=shared
    if (rank == 0)
        HOLD(1); // stuck: holder 0
    MPI_Barrier(WORLD);
    if (rank == 0)
        RECEIVE(1); // stuck: wait 0
    else
        MPI_Win_lock_all(0, win), PUT(1), MPI_Win_unlock_all(win); // stuck: wait 1
}

/* The sleeper could still do anything, except release a lock that it does not hold. */
SCENARIO(beside_a_sleeper_and_a_bystander) {
    // run: deadlock ranks=4
    // run: deadlock ranks=4 hosts=2 window=shared round-robin
    if (rank < 2)
        HOLD(rank); // stuck: holder 0,1
    MPI_Barrier(WORLD);
    if (rank < 2)
        VISIT(1 - rank); // stuck: wait 0,1
    else if (rank == 2)
        RECEIVE(0); // stuck: bystander 2
    else
        sleep(600);
}
