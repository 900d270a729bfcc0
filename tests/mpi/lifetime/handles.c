/* Handles of windows that are gone, and windows that never go. */
#include "lifetime/common/memory.h"

static int raised = MPI_SUCCESS;

static void note_error(MPI_Comm *comm, int *code, ...) {
    CHECK(*comm == MPI_COMM_WORLD);
    raised = error_class(*code);
}

SCENARIO(stale_copy_names_its_history) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Win copy = win;
    MPI_Win_free(&win);     // site: freed
    MPI_Win_fence(0, copy); // expect: error win-invalid also=freed window=allocated_window
    CHECK(raised == MPI_ERR_WIN);
}

SCENARIO(handle_of_a_communicator) {
    // run: halt
    MPI_Win_fence(0, (MPI_Win)MPI_COMM_WORLD); // expect: error win-invalid
}

/* The call is legal since MPI 4.1, and older libraries refuse it. */
SCENARIO(name_of_the_null_window) {
    char name[MPI_MAX_OBJECT_NAME];
    int length = 0;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    const int error = error_class(MPI_Win_get_name(MPI_WIN_NULL, name, &length));
    CHECK(error == MPI_ERR_WIN || (error == MPI_SUCCESS && length > 0));
    CHECK(MPI_Win_f2c(MPI_Win_c2f(MPI_WIN_NULL)) == MPI_WIN_NULL);
}

/* The libraries give a freed handle to the next window. */
SCENARIO(handles_that_are_reused_or_converted) {
    for (int i = 0; i < 6; i++) {
        MPI_Win_free(&win);
        open_window(i % 3 ? "allocate" : "shared");
        win = MPI_Win_f2c(MPI_Win_c2f(win));
        use_window(cells);
    }
}

static int read_size(MPI_Win window, int key, void *value, void *state) {
    MPI_Aint *size = NULL;
    int found = 0;
    (void)key, (void)state;
    MPI_Win_get_attr(window, MPI_WIN_SIZE, &size, &found);
    *(MPI_Aint *)value = found ? *size : -1;
    return MPI_SUCCESS;
}

SCENARIO(used_by_a_callback_of_its_own_free) {
    // run: window=allocate
    // run: window=shared
    MPI_Aint size = 0;
    int key = MPI_KEYVAL_INVALID;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, read_size, &key, NULL);
    MPI_Win_set_attr(win, key, &size);
    MPI_Win_free(&win);
    CHECK(size == CELLS * sizeof *cells);
}

SCENARIO(leaked_beside_one_that_is_freed) {
    // run: window=shared
    // expect: note win-leaked at=shared_window ranks=0,1
    use_window(cells);
    OPEN_DYNAMIC(); // expect: note win-leaked ranks=0,1
    OPEN_DYNAMIC();
    MPI_Win_free(&win);
}

/* MPICH over UCX aborts in MPI_Finalize if such a window is left. */
SCENARIO(leaked_with_private_memory) {
    // run: mpi=openmpi
    // expect: note win-leaked at=allocated_window
    EXPOSE(new_block(SIZE), SIZE); // expect: note win-leaked
    win = MPI_WIN_NULL;
}

static int free_window(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    return MPI_Win_free(&win);
}

SCENARIO(freed_by_a_callback_of_finalize) {
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_window, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Finalize();
    CHECK(win == MPI_WIN_NULL);
}
