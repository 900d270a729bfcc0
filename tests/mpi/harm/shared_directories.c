/* Dynamic windows that span hosts list their regions in one hidden window, and are kept apart. */
#include "arguments/dynamic.h"
#include "support/threads.h"

// run: window=none hosts=2

SCENARIO(a_region_of_another_window) {
    open_dynamic_window();
    MPI_Win other = win;
    attach(0, 4);
    open_dynamic_window();
    attach(8, 4);
    WORKS(MPI_Win_attach(other, &pool[16], sizeof *pool));
    attach(24, 4);
    enter(BY_FENCE);
    WORKS(PUT_AT(8, 4));
    WORKS(PUT_AT(24, 4));
    REFUSED(PUT_AT(16, 1)); // expect: error dynamic-unattached count=2
    leave(BY_FENCE);
    CHECK(pool_sum() == 8);
    MPI_Win_free(&other);
}

SCENARIO(a_region_of_a_freed_window) {
    open_dynamic_window();
    MPI_Win other = win;
    open_dynamic_window();
    attach(8, 4);
    MPI_Win_free(&win);
    open_dynamic_window();
    attach(24, 4);
    enter(BY_LOCK);
    WORKS(PUT_AT(24, 4));
    REFUSED(PUT_AT(8, 1)); // expect: error dynamic-unattached count=2
    leave(BY_LOCK);
    MPI_Win_free(&other);
}

enum { THREADS = 3 };
static MPI_Comm comms[THREADS];

static void use_windows_in_turn(int thread) {
    for (int round = 0; round < 5; round++) {
        MPI_Win own;
        MPI_Win_create_dynamic(MPI_INFO_NULL, comms[thread], &own);
        MPI_Win_attach(own, &pool[thread], sizeof *pool);
        MPI_Win_fence(0, own);
        MPI_Accumulate(&one, 1, MPI_LONG, peer, at(thread), 1, MPI_LONG, MPI_SUM, own);
        MPI_Win_fence(0, own);
        MPI_Win_detach(own, &pool[thread]);
        MPI_Win_free(&own);
    }
}

THREADED_SCENARIO(made_and_freed_by_threads_at_once) {
    // run: window=none hosts=2 mpi=mpich
    MPI_Aint own = address_of(pool);
    MPI_Sendrecv(&own, 1, MPI_AINT, peer, 0, &peer_pool, 1, MPI_AINT, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    run_threads(THREADS, use_windows_in_turn);
    CHECK(pool_sum() == 5L * THREADS);
}

/* Each order of the ranks is a set of members of its own. */
SCENARIO(too_many_sets_of_members) {
    // run: window=none ranks=6 hosts=2 mpi=mpich incomplete
    enum { SETS = 33 };
    MPI_Win windows[SETS];
    for (int set = 0; set < SETS; set++) {
        MPI_Comm comm;
        /* Rank 0 comes after the ranks whose bits are clear; the last set is reversed. */
        int key = set == SETS - 1 ? -rank : rank == 0 ? 1 : (set >> (rank - 1) & 1) * 2;
        MPI_Comm_split(MPI_COMM_WORLD, 0, key, &comm);
        MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &windows[set]);
        MPI_Comm_free(&comm);
    }
    for (int set = 0; set < SETS; set++)
        MPI_Win_free(&windows[set]);
}
