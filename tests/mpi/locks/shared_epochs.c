/* Threads that wait for each other inside compatible epochs must all get in. */
#include "support/threads.h"

enum { THREADS = 4, ROUNDS = 200, MANY_ROUNDS = 3000 };

static bool use_lock_all;

static void lock_shared(bool all) {
    if (all)
        MPI_Win_lock_all(0, win); // site: all
    else
        MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win); // site: single
}

static void unlock(bool all) {
    (void)(all ? MPI_Win_unlock_all(win) : MPI_Win_unlock(peer, win));
}

static void add_freely(int thread) {
    (void)thread;
    for (int i = 0; i < ROUNDS; i++) {
        lock_shared(true);
        if (i == 0)
            meet();
        ADD(peer);
        unlock(true);
    }
}

THREADED_SCENARIO(lock_all_from_threads) {
    // run: window=allocate
    // run: window=create
    // run: window=shared ranks=4 hosts=2 mpi=mpich
    // expect: error thread-epoch-race repaired threads at=all also=all
    // expect: note shared-not-shareable repaired at=shared_window across-hosts
    run_threads(THREADS, add_freely);
    CHECK(settled(0) == (long)THREADS * ROUNDS);
}

static void meet_in_every_epoch(int thread) {
    (void)thread;
    for (int i = 0; i < MANY_ROUNDS; i++) {
        lock_shared(use_lock_all);
        ADD(peer);
        meet();
        unlock(use_lock_all);
    }
}

THREADED_SCENARIO(barrier_inside_shared_locks) {
    // expect: error thread-epoch-race repaired threads at=single also=single
    run_threads(THREADS, meet_in_every_epoch);
    CHECK(settled(0) == (long)THREADS * MANY_ROUNDS);
}

THREADED_SCENARIO(barrier_inside_lock_all) {
    // expect: error thread-epoch-race repaired threads at=all also=all
    use_lock_all = true;
    barrier_inside_shared_locks();
}

/* Thread 0 always enters first; they take turns to leave first, and the other goes on working. */
static void mix_lock_and_lock_all(int thread) {
    const bool all = use_lock_all == (thread == 0);
    for (int i = 0; i < ROUNDS; i++) {
        if (thread == 1)
            meet();
        lock_shared(all);
        if (thread == 0)
            meet();
        meet();
        if (thread == i % 2)
            meet();
        ADD(peer);
        if (all)
            ADD(rank);
        unlock(all);
        if (thread != i % 2)
            meet();
        meet();
    }
}

THREADED_SCENARIO(lock_all_beside_a_shared_lock) {
    // expect: error thread-epoch-race repaired threads at=all also=single
    run_threads(2, mix_lock_and_lock_all);
    CHECK(settled(0) == 3L * ROUNDS);
}

THREADED_SCENARIO(shared_lock_beside_lock_all) {
    // expect: error thread-epoch-race repaired threads at=single also=all
    use_lock_all = true;
    lock_all_beside_a_shared_lock();
}

static MPI_Win windows[2];

static void take_both_windows(int thread) {
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Win_lock_all(0, windows[thread]); // site: outer
        meet();
        MPI_Win_lock_all(0, windows[1 - thread]); // site: inner
        ADD(peer);
        MPI_Win_unlock_all(windows[1 - thread]);
        MPI_Win_unlock_all(windows[thread]);
        meet();
    }
}

THREADED_SCENARIO(two_windows_in_opposite_order) {
    // expect: error thread-epoch-race repaired threads at=inner also=outer
    windows[0] = win;
    open_window("create");
    windows[1] = win;
    run_threads(2, take_both_windows);
    CHECK(settled(0) == 2L * ROUNDS);
    MPI_Win_free(&windows[0]);
}

/* Thread 0 keeps the library's epoch open throughout, so only thread 1's unlock can complete. */
static void rely_on_each_unlock(int thread) {
    if (thread == 0)
        lock_shared(use_lock_all);
    meet();
    for (long round = 1; thread == 1 && round <= ROUNDS; round++) {
        long fetched = -1;
        lock_shared(use_lock_all);
        MPI_Fetch_and_op(&one, &fetched, MPI_LONG, peer, 0, MPI_SUM, win);
        MPI_Put(&round, 1, MPI_LONG, peer, 1, 1, MPI_LONG, win);
        unlock(use_lock_all);
        CHECK(fetched == round - 1);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_sync(win);
        CHECK(cells[1] == round);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    meet();
    if (thread == 0)
        unlock(use_lock_all);
}

THREADED_SCENARIO(each_unlock_completes) {
    // run: window=create
    // expect: error thread-epoch-race repaired threads at=single also=single
    run_threads(2, rely_on_each_unlock);
}

THREADED_SCENARIO(each_unlock_all_completes) {
    // run: window=create
    // expect: error thread-epoch-race repaired threads at=all also=all
    use_lock_all = true;
    each_unlock_completes();
}
