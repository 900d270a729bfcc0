/* Findings of each kind, on a stack of 32 KiB with a guard below it. */
#include "support/scenario.h"
#include "support/threads.h"

#include <stdlib.h>

SCENARIO(an_error_halts) {
    // run: stack=32 halt
    PUT(peer); // expect: error op-outside-epoch
}

static void lock_own_part(int thread) {
    (void)thread;
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    MPI_Win_unlock(rank, win);
    PUT(rank); // site: late_put
}

THREADED_SCENARIO(an_error_on_a_thread) {
    // run: stack=32 halt
    // expect: error op-outside-epoch at=late_put
    run_threads(1, lock_own_part);
}

SCENARIO(a_race) {
    // run: stack=32 checks=races
    MPI_Win_fence(0, win);
    MPI_Put(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win); // expect: error race-rma with=itself
    MPI_Win_fence(0, win);
}

SCENARIO(a_release_of_window_memory) {
    // run: stack=32 window=none halt
    void *memory = malloc(64);
    MPI_Win_create(memory, 64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    free(memory); // expect: error win-memory-freed
}
