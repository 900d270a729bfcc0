/* A library may close its epochs and free its windows in callbacks that MPI_Finalize runs. */
#include "support/scenario.h"

// run: window=allocate mpi=mpich
// run: window=shared hosts=2 mpi=mpich checks=races
// expect: note shared-not-shareable repaired at=shared_window across-hosts

static int unlock(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    PUT(peer);
    return MPI_Win_unlock_all(win);
}

static int free_window(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    CHECK(settled(peer) == 1);
    return MPI_Win_free(&win);
}

static void at_finalize(MPI_Comm comm, MPI_Comm_delete_attr_function *callback) {
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &key, NULL);
    MPI_Comm_set_attr(comm, key, NULL);
}

SCENARIO(on_the_world) {
    at_finalize(MPI_COMM_WORLD, free_window);
    at_finalize(MPI_COMM_WORLD, unlock);
    MPI_Win_lock_all(0, win);
    MPI_Finalize();
    CHECK(win == MPI_WIN_NULL);
}

SCENARIO(on_self_and_then_the_world) {
    at_finalize(MPI_COMM_SELF, unlock);
    at_finalize(MPI_COMM_WORLD, free_window);
    MPI_Win_lock_all(0, win);
    MPI_Finalize();
    CHECK(win == MPI_WIN_NULL);
}
