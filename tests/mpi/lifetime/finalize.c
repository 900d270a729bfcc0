/* Who may call MPI_Finalize, and what may follow it. MPICH over UCX aborts in it if a window
 * that is neither dynamic nor shared is left. */
#include "lifetime/common/levels.h"
#include "lifetime/common/memory.h"

#include <pthread.h>

static void finalize(int thread) {
    (void)thread;
    MPI_Finalize(); // site: finalize
}

THREADED_SCENARIO(from_another_thread) {
    // expect: error finalize-thread at=finalize ranks=0,1
    MPI_Win_free(&win);
    run_threads(1, finalize);
}

THREADED_SCENARIO(from_another_thread_without_a_window) {
    // run: window=none
    int ended = 0;
    run_threads(1, finalize);
    MPI_Finalized(&ended);
    CHECK(ended);
}

static void *receive(void *unused) {
    RECEIVE(1); // site: receive
    return unused;
}

THREADED_SCENARIO(while_a_thread_is_inside_mpi) {
    // run: halt
    pthread_t thread;
    MPI_Win_free(&win);
    if (rank == 1)
        RECEIVE(0);
    CHECK(pthread_create(&thread, NULL, receive, NULL) == 0);
    linger();
    MPI_Finalize(); // expect: error finalize-thread also=receive threads ranks=0
}

static pthread_barrier_t step;

static void *fence_and_stay(void *unused) {
    MPI_Win_fence(0, win);
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    return unused;
}

THREADED_SCENARIO(while_a_thread_that_has_left_mpi_lives_on) {
    pthread_t thread;
    pthread_barrier_init(&step, NULL, 2);
    CHECK(pthread_create(&thread, NULL, fence_and_stay, NULL) == 0);
    pthread_barrier_wait(&step);
    MPI_Win_free(&win);
    CHECK(MPI_Finalize() == MPI_SUCCESS);
    pthread_barrier_wait(&step);
    pthread_join(thread, NULL);
}

SCENARIO(operation_afterwards) {
    // run: halt mpi=openmpi
    // run: halt window=shared
    // expect: note win-leaked anywhere
    MPI_Finalize();
    PUT(peer); // expect: error call-after-finalize
}

SCENARIO(creation_afterwards) {
    // run: halt window=none
    MPI_Finalize();
    OPEN_DYNAMIC(); // expect: error call-after-finalize
}

static void free_window(void) {
    MPI_Win_free(&win); // site: late_free
}

SCENARIO(free_in_an_exit_handler) {
    // run: halt window=none
    // expect: error call-after-finalize at=late_free
    OPEN_DYNAMIC(); // expect: note win-leaked
    CHECK(atexit(free_window) == 0);
    MPI_Finalize();
}

SCENARIO(calls_that_are_allowed_afterwards) {
    int started = 0, version = 0, subversion = 0;
    MPI_Win_free(&win);
    MPI_Finalize();
    MPI_Initialized(&started);
    MPI_Get_version(&version, &subversion);
    CHECK(started && version == MPI_VERSION);
}
