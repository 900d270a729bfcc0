/* Correct calls that the library refuses. */
#include "support/scenario.h"

#include <stdint.h>

// run: window=none

#define WORLD MPI_COMM_WORLD

enum { BLOCKS = 100, BLOCK = 1 << 14, NEAR_LIMIT = 1600 };

static char blocks[BLOCKS][2 * BLOCK];

static int attach_all(void) {
    int error = MPI_SUCCESS;
    for (int i = 0; i < BLOCKS && !error; i++)
        error = MPI_Win_attach(win, blocks[i], BLOCK); // site: attach
    return error;
}

SCENARIO(too_many_regions) {
    // run: window=none mpi=openmpi aborts
    // expect: warning library-refused at=attach message="MPI_ERR_RMA_ATTACH" hint="attach-limit"
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    attach_all();
}

SCENARIO(too_many_regions_with_errors_returned) {
    // run: window=none mpi=openmpi
    // expect: warning library-refused at=attach count=2 hint="OMPI_MCA_osc_rdma_max_attach=4096"
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK(error_class(attach_all()) == MPI_ERR_RMA_ATTACH);
}

static int handled;

static void count_error(MPI_Win *window, int *code, ...) {
    (void)window, (void)code;
    handled++;
}

SCENARIO(too_many_regions_under_the_programs_handler) {
    // run: window=none mpi=openmpi
    // expect: warning library-refused at=attach count=2
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(count_error, &handler);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    CHECK(attach_all() != MPI_SUCCESS && handled == 1);
}

SCENARIO(one_process_without_the_fixup) {
    // run: window=none ranks=1 mpi=openmpi aborts fixups=locks,shared,library
    // skip: openmpi5: it makes the window
    // expect: warning library-refused message="MPI_ERR_WIN" hint="one-process-window"
    MPI_Win_create(blocks, BLOCK, 1, MPI_INFO_NULL, WORLD, &win);
}

SCENARIO(a_program_that_tries_what_the_library_can_do) {
    // run: window=none ranks=1 mpi=openmpi
    MPI_Win none = MPI_WIN_NULL;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    // expect: note library-refused call=MPI_Win_allocate
    CHECK(MPI_Win_allocate(INT64_C(1) << 58, 1, MPI_INFO_NULL, WORLD, &cells, &none) !=
          MPI_SUCCESS);
}

SCENARIO(errors_that_are_not_the_librarys_doing) {
    // run: window=allocate
    // run: window=create
    // skip: mpich3: it raises an attribute's error on MPI_COMM_WORLD
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(WORLD, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Win_get_errhandler(win, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(count_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    MPI_Win_call_errhandler(win, MPI_ERR_OTHER);
    MPI_Win_delete_attr(win, MPI_KEYVAL_INVALID);
    CHECK(handled == 2);
}

SCENARIO(a_null_error_handler_is_the_programs_mistake) {
    // run: window=allocate aborts
    MPI_Win_fence(0, win);
    MPI_Win_set_errhandler(win, MPI_ERRHANDLER_NULL);
}

static int raise_on_window(void) {
    return error_class(MPI_Win_delete_attr(win, MPI_KEYVAL_INVALID));
}

/* MPICH lets the handler of MPI_COMM_WORLD stand in for one that was never set. */
SCENARIO(windows_and_duplicates_follow_the_worlds_handler) {
    // run: window=none mpi=mpich
    MPI_Comm copy;
    MPI_Win later;
    MPI_Comm_dup(WORLD, &copy);
    open_window("allocate");
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(raise_on_window() == MPI_ERR_KEYVAL);
    CHECK(error_class(MPI_Type_size(MPI_DATATYPE_NULL, &(int){0})) == MPI_ERR_TYPE);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, copy, &cells, &later);
    MPI_Win_free(&win);
    win = later;
    CHECK(raise_on_window() == MPI_ERR_KEYVAL);
    CHECK(error_class(MPI_Send(NULL, 0, MPI_BYTE, ranks, 0, copy)) == MPI_ERR_RANK);
    MPI_Comm_free(&copy);
}

/* At this level MPICH runs a handler under a lock that most of its calls take. */
THREADED_SCENARIO(a_threaded_program_follows_the_worlds_handler) {
    // run: window=allocate mpi=mpich
    // run: window=create mpi=mpich
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(raise_on_window() == MPI_ERR_KEYVAL);
    CHECK(MPI_Win_unlock(peer, win) != MPI_SUCCESS); // expect: error unlock-without-lock
}

THREADED_SCENARIO(a_threaded_program_tries_a_query) {
    // run: window=allocate mpi=mpich
    // expect: note library-refused call=MPI_Win_shared_query anywhere optional
    long *own = NULL;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    const int error = MPI_Win_shared_query(win, rank, &(MPI_Aint){0}, &(int){0}, &own);
    CHECK(error == MPI_SUCCESS ? own == cells : error_class(error) == MPI_ERR_RMA_FLAVOR);
}

static void leak_window(void) {
    MPI_Win leaked;
    MPI_Win_allocate_shared(64, 1, MPI_INFO_NULL, WORLD, &cells, &leaked); // site: leak
}

SCENARIO(a_window_is_leaked_in_each_step) {
    // run: window=none mpi=mpich aborts
    // skip: intel2021: it has eight times the context ids
    // expect: warning win-near-limit at=leak message="1536 windows are live"
    // expect: warning library-refused at=leak message="and another 1" hint="context-ids" also=other
    MPI_Win_allocate_shared(64, 1, MPI_INFO_NULL, WORLD, &cells, &win); // site: other
    for (;;)
        leak_window();
}

SCENARIO(many_windows_are_kept_and_freed) {
    // run: window=none mpi=mpich
    // skip: intel2021: it has eight times the context ids
    static MPI_Win kept[NEAR_LIMIT];
    for (int i = 0; i < NEAR_LIMIT; i++)
        // expect: note win-near-limit
        MPI_Win_create(blocks, BLOCK, 1, MPI_INFO_NULL, WORLD, &kept[i]);
    for (int i = NEAR_LIMIT; i-- > 0;)
        MPI_Win_free(&kept[i]);
}
