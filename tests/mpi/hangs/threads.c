/* Threaded ranks in which no thread can move. The main threads wait in pthread_join. */
#include "hangs/common/waiting.h"

// expect: error deadlock anywhere

static void lock_in_opposite_orders(int thread) {
    HOLD(thread); // site: either_holder
    meet();
    VISIT(1 - thread); // site: either_waiter
}

THREADED_SCENARIO(opposite_orders_in_the_serialiser) {
    // run: deadlock
    // run: deadlock window=shared
    // expect: error thread-epoch-race at=either_waiter also=either_holder threads repaired
    // stuck: holder 0,0 at=either_holder
    // stuck: wait 0,0 at=either_waiter
    if (rank == 0)
        run_threads(2, lock_in_opposite_orders);
    MPI_Barrier(WORLD); // stuck: bystander 1
}

static void meet_inside_an_exclusive_epoch(int thread) {
    if (thread == 0)
        HOLD(1); // site: barrier_holder
    meet();
    if (thread == 1)
        VISIT(1); // site: barrier_waiter
    meet();
}

THREADED_SCENARIO(holder_waits_for_a_thread_in_the_serialiser) {
    // run: deadlock
    // expect: error thread-epoch-race at=barrier_waiter also=barrier_holder threads repaired
    // stuck: holder 0 at=barrier_holder
    // stuck: wait 0 at=barrier_waiter
    if (rank == 0)
        run_threads(2, meet_inside_an_exclusive_epoch);
    MPI_Barrier(WORLD); // stuck: bystander 1
}

static void visit_or_receive(int thread) {
    if (thread == 0)
        VISIT(peer); // site: visitor
    else
        RECEIVE(peer); // site: receiver
}

THREADED_SCENARIO(every_thread_waits_for_the_other_rank) {
    // run: deadlock window=shared
    // run: deadlock hosts=2 mpi=mpich
    // stuck: wait 0,1 at=visitor
    // stuck: wait 0,1 at=receiver
    HOLD(rank); // stuck: holder 0,1
    MPI_Barrier(WORLD);
    run_threads(2, visit_or_receive);
}

/* The libraries' own threads must not count as ones that could move. */
THREADED_SCENARIO(threads_allowed_but_none_made) {
    // run: deadlock
    if (rank == 0)
        MPI_Win_fence(0, win); // stuck: wait 0
    MPI_Barrier(WORLD);        // stuck: wait 1
}
