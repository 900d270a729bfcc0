/* The buffers of pending operations. */
// run: checks=memory
#include "memory/common/accesses.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile size_t long_size = sizeof(long); /* so that the C library is really called */

static void in_each_kind_of_memory(void) {
    static long in_data;
    long on_stack = 0;
    long *on_heap = calloc(1, sizeof *on_heap);
    MPI_Win_fence(0, win);
    GET_INTO(on_stack, 0); // site: stack
    GET_INTO(*on_heap, 0); // site: heap
    PUT_FROM(in_data, 1);  // site: data
    LOAD(on_stack);        // expect: error result-buffer-accessed with=stack
    STORE(*on_heap, 0);    // expect: error result-buffer-accessed with=heap
    STORE(in_data, 0);     // expect: error origin-buffer-modified with=data
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    free(on_heap);
}

static void through_the_c_library(void) {
    long values[4] = {0};
    int ends[2];
    CHECK(pipe(ends) == 0);
    MPI_Win_lock_all(0, win);
    GET_INTO(values[0], 0);
    GET_INTO(values[1], 0);
    PUT_FROM(values[2], 1);
    PUT_FROM(values[3], 2);
    memset(&values[2], 0, long_size);                 // expect: error origin-buffer-modified
    memcpy((void *)&sink, &values[0], long_size);     // expect: error result-buffer-accessed
    CHECK(write(ends[1], &values[1], long_size) > 0); // expect: error result-buffer-accessed
    CHECK(read(ends[0], &values[3], long_size) > 0);  // expect: error origin-buffer-modified
    MPI_Win_unlock_all(win);
}

static void after_the_wrong_completion(void) {
    long got = 0;
    long requested = 0;
    MPI_Request request;
    MPI_Win_lock_all(0, win);
    GET_INTO(got, 8);
    MPI_Win_flush(rank, win);
    LOAD(got); // expect: error result-buffer-accessed hint="you flushed rank"
    MPI_Rget(&requested, 1, MPI_LONG, peer, 8, 1, MPI_LONG, win, &request);
    LOAD(requested);                       // expect: error result-buffer-accessed
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    LOAD(requested);
    MPI_Win_unlock_all(win);
}

/* None of these is a race. */
static void beside_and_between(void) {
    long values[CELLS] = {0};
    MPI_Win_lock_all(0, win);
    for (int i = 16; i < CELLS; i++) {
        STORE(values[i], i);
        PUT_FROM(values[i], i);
        LOAD(values[i]);
    }
    MPI_Win_flush_local(peer, win);
    STORE(values[16], 0);
    for (int i = 1; i < 8; i++) {
        LOAD(values[i]);
        GET_INTO(values[i], 8 + i);
    }
    STORE(values[0], 1);
    STORE(values[8], 1);
    MPI_Win_unlock_all(win);
    CHECK(settled(CELLS - 1) == CELLS - 1);
}

SCENARIO(are_touched_too_early) {
    in_each_kind_of_memory();
    through_the_c_library();
    MPI_Barrier(WORLD);
    after_the_wrong_completion();
    beside_and_between();
}
