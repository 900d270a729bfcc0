/* A window that is freed only in a callback on MPI_COMM_WORLD is no leak, and the watchdog must
 * not take that fence for a hang. Open MPI itself crashes on it. */
#include "support/scenario.h"

static int free_window(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    MPI_Win_fence(0, win);
    return MPI_Win_free(&win);
}

SCENARIO(from_an_attribute_of_the_world) {
    // run: mpi=mpich
    // run: mpi=mpich hosts=2
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_window, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    MPI_Finalize();
    CHECK(win == MPI_WIN_NULL);
}
