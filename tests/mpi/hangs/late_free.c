/* MPI_Finalize deletes the attributes of MPI_COMM_WORLD after the watchdog and the letters between
 * ranks have stopped. A window that is freed only then must do no harm. Open MPI itself crashes
 * on that. Leaks have been judged by then, so the window is noted as one. */
#include "support/scenario.h"

static int free_window(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    MPI_Win_fence(0, win);
    return MPI_Win_free(&win);
}

SCENARIO(from_an_attribute_of_the_world) {
    // run: mpi=mpich
    // run: mpi=mpich hosts=2
    // expect: note win-leaked at=allocated_window
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_window, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    MPI_Finalize();
    CHECK(win == MPI_WIN_NULL);
}
