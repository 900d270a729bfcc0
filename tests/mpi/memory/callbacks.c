/* Loads and stores are still checked after the program's code has run inside an MPI call. */
// run: checks=memory window=create
#include "memory/common/accesses.h"

#include <setjmp.h>

static jmp_buf recovery;

static void jump_out(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    longjmp(recovery, 1);
}

static int fail_and_recover(MPI_Comm comm, int key, void *value, void *extra) {
    (void)comm, (void)key, (void)value, (void)extra;
    if (setjmp(recovery) == 0) {
        MPI_Bcast(&(long){0}, -1, MPI_LONG, 0, WORLD);
        CHECK(false);
    }
    return MPI_SUCCESS;
}

SCENARIO(after_an_error_handler_jumps_within_a_callback) {
    MPI_Errhandler handler;
    MPI_Comm copy;
    int key = 0;
    MPI_Comm_create_errhandler(jump_out, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, fail_and_recover, &key, NULL);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_set_attr(copy, key, NULL);
    MPI_Comm_free(&copy);
    MPI_Win_fence(0, win);
    PUT_FROM(one, 1); // site: put_after_jump
    LOAD(cells[1]);   // expect: error race-local with=put_after_jump
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}
