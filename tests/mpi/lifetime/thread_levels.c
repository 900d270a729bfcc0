/* Which threads may make RMA calls, and when, at each level. */
#include "lifetime/common/levels.h"

#include <pthread.h>

static void add(int thread) {
    (void)thread;
    ADD(peer); // site: add
}

/* The first thread is in pthread_join meanwhile, so the library survives. */
static void add_on_a_thread(void) {
    MPI_Win_lock_all(0, win);
    run_threads(1, add);
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == 1);
}

SCENARIO(single) {
    // run: window=allocate
    // run: window=shared
    // expect: error thread-level at=add ranks=0,1
    add_on_a_thread();
}

UNSTARTED_SCENARIO(funneled) {
    // expect: error thread-level at=add ranks=0,1
    start_at(MPI_THREAD_FUNNELED, "allocate");
    add_on_a_thread();
}

static void fence(int thread) {
    (void)thread;
    MPI_Win_fence(0, win); // site: fence
}

static void flush(int thread) {
    (void)thread;
    MPI_Win_flush(peer, win); // site: flush
}

static void create(int thread) {
    (void)thread;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win); // site: create
}

UNSTARTED_SCENARIO(funneled_with_other_calls) {
    // expect: error thread-level at=create
    // expect: error thread-level at=fence
    // expect: error thread-level at=flush
    start_at(MPI_THREAD_FUNNELED, "none");
    run_threads(1, create);
    run_threads(1, fence);
    MPI_Win_lock_all(0, win);
    run_threads(1, flush);
    MPI_Win_unlock_all(win);
}

static void run_the_job_or_idle(int thread) {
    if (thread == 0) {
        start_at(MPI_THREAD_FUNNELED, "allocate");
        MPI_Win_lock_all(0, win);
        ADD(peer);
        MPI_Win_unlock_all(win);
        CHECK(settled(0) == 1);
        MPI_Win_free(&win);
        MPI_Finalize();
    }
    meet();
}

/* MPI's main thread is the one that initialised it, which need not be the process's first. */
UNSTARTED_SCENARIO(funneled_through_a_later_thread) {
    run_threads(2, run_the_job_or_idle);
}

static void add_in_turn(int thread) {
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < 50; i++) {
        pthread_mutex_lock(&turn);
        add(thread);
        MPI_Win_flush(peer, win);
        MPI_Barrier(MPI_COMM_SELF);
        pthread_mutex_unlock(&turn);
    }
}

UNSTARTED_SCENARIO(serialized_in_turn) {
    start_at(MPI_THREAD_SERIALIZED, "allocate");
    MPI_Win_lock_all(0, win);
    run_threads(3, add_in_turn);
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == 150);
}

static void receive_or_add(int thread) {
    if (thread == 0) {
        RECEIVE(1); // site: receive
    } else {
        linger();
        add(thread);
        SEND(1);
    }
}

static void add_beside_a_receive(void) {
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        run_threads(2, receive_or_add);
    } else {
        RECEIVE(0);
        SEND(0);
    }
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == rank);
}

UNSTARTED_SCENARIO(serialized_beside_a_receive) {
    // run: halt
    // expect: error thread-level at=add also=receive threads ranks=0
    start_at(MPI_THREAD_SERIALIZED, "allocate");
    add_beside_a_receive();
}

THREADED_SCENARIO(multiple_beside_a_receive) {
    add_beside_a_receive();
}
