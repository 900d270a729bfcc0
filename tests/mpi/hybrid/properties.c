/* A shared window across hosts answers as one on a single host does; both are run. */
#include "support/scenario.h"

#include <string.h>

// run: window=shared ranks=4 hosts=2
// run: window=shared ranks=2 hosts=1
// expect: note shared-not-shareable repaired at=shared_window across-hosts

static void *attribute(int key) {
    void *value = NULL;
    int found = 0;
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(found);
    return value;
}

static int forget(MPI_Win window, int key, void *value, void *expected_window) {
    (void)key;
    CHECK(window == *(MPI_Win *)expected_window);
    ++*(int *)value;
    return MPI_SUCCESS;
}

SCENARIO(attributes) {
    CHECK(attribute(MPI_WIN_BASE) == cells);
    CHECK(*(MPI_Aint *)attribute(MPI_WIN_SIZE) == CELLS * sizeof *cells);
    CHECK(*(int *)attribute(MPI_WIN_DISP_UNIT) == sizeof *cells);
    CHECK(*(int *)attribute(MPI_WIN_CREATE_FLAVOR) == MPI_WIN_FLAVOR_SHARED);
    CHECK(*(int *)attribute(MPI_WIN_MODEL) == MPI_WIN_UNIFIED);

    MPI_Win handle = win;
    int key = MPI_KEYVAL_INVALID, forgotten = 0;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, forget, &key, &handle);
    MPI_Win_set_attr(win, key, &forgotten);
    CHECK(attribute(key) == &forgotten);
    MPI_Win_delete_attr(win, key);
    CHECK(forgotten == 1);
    MPI_Win_set_attr(win, key, &forgotten);
    MPI_Win_free(&win);
    CHECK(forgotten == 2 && win == MPI_WIN_NULL);
}

SCENARIO(group_name_and_handle) {
    MPI_Group group;
    char name[MPI_MAX_OBJECT_NAME];
    int likeness = MPI_UNEQUAL, length = 0;
    MPI_Win_get_group(win, &group);
    MPI_Group_compare(group, everyone(), &likeness);
    CHECK(likeness == MPI_IDENT);
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(win, name, &length);
    CHECK(length == 4 && strcmp(name, "halo") == 0);
    CHECK(MPI_Win_f2c(MPI_Win_c2f(win)) == win);
}

static int raised;

static void note_error(MPI_Win *window, int *code, ...) {
    CHECK(*window == win);
    raised = error_class(*code);
}

static void install_handler(void) {
    MPI_Errhandler handler;
    MPI_Win_get_errhandler(win, &handler);
    CHECK(handler == MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(note_error, &handler);
    MPI_Win_set_errhandler(win, handler);
}

SCENARIO(error_handlers) {
    install_handler();
    CHECK(MPI_Win_call_errhandler(win, MPI_ERR_OTHER) == MPI_SUCCESS);
    CHECK(raised == MPI_ERR_OTHER);
}

SCENARIO(query_of_a_bad_rank) {
    // run: window=shared ranks=4 hosts=2
    MPI_Aint size = 0;
    int unit = 0;
    void *base = NULL;
    install_handler();
    int code = MPI_Win_shared_query(win, ranks, &size, &unit, &base); // expect: error rank-invalid
    CHECK(error_class(code) == MPI_ERR_RANK && raised == MPI_ERR_RANK);
}
