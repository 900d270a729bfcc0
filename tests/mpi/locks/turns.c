/* Conflicting epochs of threads take turns. */
#include "support/threads.h"

enum { THREADS = 4, ROUNDS = 200 };

static void increment_by_get_and_put(int thread) {
    for (int i = 0; i < ROUNDS; i++) {
        long value = 0;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win); // site: increment
        if (i == 0 && thread == 0)
            linger();
        MPI_Get(&value, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        MPI_Win_flush(0, win);
        value++;
        MPI_Put(&value, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        MPI_Win_unlock(0, win);
        if (i == 0)
            meet();
    }
}

THREADED_SCENARIO(exclusive_turns_lose_no_update) {
    // run: window=allocate
    // run: window=create
    // run: window=shared
    // run: window=shared ranks=4 hosts=2 mpi=mpich
    // expect: error thread-epoch-race repaired threads at=increment also=increment
    // expect: note shared-not-shareable repaired at=shared_window across-hosts
    run_threads(THREADS, increment_by_get_and_put);
    CHECK(settled(0) == (rank == 0 ? (long)THREADS * ROUNDS * ranks : 0));
}

UNSTARTED_SCENARIO(null_for_provided) {
    // run: mpi=mpich
    // expect: error thread-epoch-race repaired threads at=increment also=increment
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, NULL);
    open_window("allocate");
    exclusive_turns_lose_no_update();
}

static atomic_int inside;

static void enter_as_writer(void) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win); // site: writer
    CHECK(inside++ == 0);
}

static void enter_as_reader(void) {
    MPI_Win_lock_all(0, win); // site: reader
    CHECK(inside++ == 0);
}

/* First the reader arrives while the writer holds, then the reverse. */
static void arrive_in_both_orders(int thread) {
    for (int holder = 0; holder < 2; holder++) {
        if (thread != holder)
            meet();
        thread == 0 ? enter_as_writer() : enter_as_reader();
        if (thread == holder) {
            meet();
            linger();
        }
        ADD(peer);
        inside--;
        (void)(thread == 0 ? MPI_Win_unlock(peer, win) : MPI_Win_unlock_all(win));
        meet();
    }
}

THREADED_SCENARIO(one_finding_for_a_pair_of_sites) {
    // expect: error thread-epoch-race repaired threads at=reader also=writer count=2 ranks=0
    if (rank == 0)
        run_threads(2, arrive_in_both_orders);
    CHECK(settled(0) == 4L * rank);
}

THREADED_SCENARIO(only_reported_without_the_fixup) {
    // run: halt fixups=none
    // run: halt fixups=shared,library
    // expect: error thread-epoch-race threads at=reader also=writer window=allocated_window
    one_finding_for_a_pair_of_sites();
}

/* Thread 0 keeps target 0, and so thread 1 waiting, until thread 2 is done with target 1. */
static void work_beside_a_waiter(int thread) {
    static atomic_bool done;
    if (thread == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win); // site: kept
    meet();
    if (thread == 2) {
        linger();
        for (int i = 0; i < ROUNDS; i++) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
            ADD(1);
            MPI_Win_unlock(1, win);
        }
        done = true;
        return;
    }
    if (thread == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win); // site: waiting
    while (!done)
        linger();
    MPI_Win_unlock(0, win);
}

THREADED_SCENARIO(a_waiter_holds_up_no_other_target) {
    // expect: error thread-epoch-race repaired threads at=waiting also=kept count=1
    if (rank == 0)
        run_threads(3, work_beside_a_waiter);
    CHECK(settled(0) == (long)ROUNDS * rank);
}

static void lock_and_leave(int thread) {
    (void)thread;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win); // site: left
}

static void wait_for_a_third_threads_unlock(int thread) {
    meet();
    if (thread == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win); // site: successor
    else
        linger();
    ADD(peer);
    MPI_Win_unlock(peer, win);
}

/* The successor inherits the ended thread's stack and pthread id, but not its lock. */
THREADED_SCENARIO(lock_outlives_its_thread) {
    // expect: error thread-epoch-race repaired threads at=successor also=left
    run_threads(1, lock_and_leave);
    run_threads(2, wait_for_a_third_threads_unlock);
    CHECK(settled(0) == 2);
}
