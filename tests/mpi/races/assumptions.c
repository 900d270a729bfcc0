/* The places where order is assumed are listed. */
#include "races/common.h"
#include "support/threads.h"

#include <sched.h>

SCENARIO(a_counter_may_be_a_flag) {
    // run: checks=races
    MPI_Win_lock_all(0, win);
    for (int turn = 0; turn < 3; turn++) {
        WRITE(peer, BLOCK);
        MPI_Win_flush(peer, win);
        ADD(peer); // expect: note order-assumed count=6 message="its target may poll"
    }
    MPI_Win_unlock_all(win);
}

SCENARIO(a_fetch_may_have_read_a_stored_flag) {
    // run: checks=races ranks=3
    // run: checks=races ranks=3 hosts=3
    MPI_Win_lock_all(0, win);
    ON(0, (WRITE(2, 0), MPI_Win_flush(2, win), MPI_Win_sync(win)));
    for (const double end = MPI_Wtime() + 0.5; rank == 1 && MPI_Wtime() < end;) {
        MPI_Get(got, 1, MPI_LONG, 0, 8, 1, MPI_LONG, win);
        MPI_Win_flush(0, win); // expect: note order-assumed message="its target had stored"
    }
    settle();
    MPI_Win_unlock_all(win);
}

SCENARIO(a_collective_call_sends_from_a_window) {
    // run: checks=races ranks=3
    // expect: note order-assumed ranks=0,1,2 message="one moment"
    MPI_Alltoall(cells, 1, MPI_LONG, got, 1, MPI_LONG, WORLD);
}

/* Only an atomic, which this level cannot see, puts the flush after the put. */
static void put_or_flush(int thread) {
    static atomic_int turn;
    while (turn != thread)
        sched_yield();
    if (thread == 0)
        WRITE(1, 0);
    else
        MPI_Win_flush(1, win); // site: unordered
    for (turn++; turn != 2;)
        sched_yield();
}

THREADED_SCENARIO(a_flush_completes_another_threads_put) {
    // skip: thread: it brings a malloc that we do not know, so order is assumed
    // run: checks=races
    // expect: note order-assumed at=unordered message="another thread's operations"
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        run_threads(2, put_or_flush);
    MPI_Win_unlock_all(win);
}
