/* The arguments that a window is made with. */
#include "arguments/common.h"

// run: window=none

#define FAILS(call) CHECK((call) != MPI_SUCCESS)

static _Alignas(64) long memory[CELLS];

/* Every rank makes the same mistake, so none is left waiting for the others. */
SCENARIO(sizes_and_units) {
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Info none = MPI_INFO_NULL;
    MPI_Win made;
    void *base;
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    FAILS(MPI_Win_create(memory, -8, 8, none, world, &made)); // expect: error create-args ranks=0,1
    FAILS(MPI_Win_create(memory, 8, 0, none, world, &made));  // expect: error create-args
    FAILS(MPI_Win_create(memory, 8, -1, none, world, &made)); // expect: error create-args
    FAILS(MPI_Win_allocate(-1, 8, none, world, &base, &made));        // expect: error create-args
    FAILS(MPI_Win_allocate_shared(-1, 8, none, world, &base, &made)); // expect: error create-args

    /* A window may be empty, and smaller than its unit. */
    WORKS(MPI_Win_create(NULL, 0, 1, none, world, &made));
    WORKS(MPI_Win_free(&made));
    WORKS(MPI_Win_allocate(rank, 4096, none, MPI_COMM_SELF, &base, &made));
    WORKS(MPI_Win_free(&made));
}

SCENARIO(unit_of_zero_on_one_rank) {
    // run: window=none halt
    // expect: error create-args ranks=1
    MPI_Win_allocate_shared(8, rank == 0 ? 8 : 0, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
}

SCENARIO(null_communicator) {
    MPI_Win made;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    // expect: error create-args call=MPI_Win_create
    FAILS(MPI_Win_create(memory, 8, 8, MPI_INFO_NULL, MPI_COMM_NULL, &made));
    // expect: error create-args call=MPI_Win_create_dynamic
    FAILS(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_NULL, &made));
    // expect: error create-args call=MPI_Win_allocate_shared
    FAILS(MPI_Win_allocate_shared(8, 8, MPI_INFO_NULL, MPI_COMM_NULL, &cells, &made));
}

SCENARIO(intercommunicator) {
    // run: window=none halt
    MPI_Comm between, merged;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, peer, 0, &between);
    MPI_Intercomm_merge(between, rank, &merged);
    WORKS(MPI_Win_allocate(8, 8, MPI_INFO_NULL, merged, &cells, &win));
    WORKS(MPI_Win_free(&win));
    MPI_Win_allocate(8, 8, MPI_INFO_NULL, between, &cells, &win); // expect: error create-args
}
