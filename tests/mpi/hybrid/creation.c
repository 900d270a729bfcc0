/* When a shared window counts as spanning hosts, and what becomes of its hints. */
#include "support/scenario.h"

#include <string.h>

// run: window=none ranks=4 hosts=2

static MPI_Comm my_host(void) {
    MPI_Comm host;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    return host;
}

SCENARIO(window_for_each_host_is_silent) {
    // run: window=none ranks=4 hosts=2
    // run: window=none ranks=4 hosts=2 fixups=none
    MPI_Win_allocate_shared(16, 1, MPI_INFO_NULL, my_host(), &cells, &win);
}

SCENARIO(error_without_the_fixup) {
    // run: window=none ranks=4 hosts=2 halt fixups=none
    // run: window=none ranks=2 hosts=2 halt fixups=locks,library
    // expect: error shared-not-shareable call=MPI_Win_allocate_shared
    MPI_Win_allocate_shared(16, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
}

/* More than MPICH has communicators for, if each window kept one. */
SCENARIO(windows_come_and_go) {
    // run: window=none ranks=2 hosts=2 mpi=mpich
    for (int i = 0; i < 2100; i++) {
        // expect: note shared-not-shareable repaired
        MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
        MPI_Win_free(&win);
    }
}

static bool read_hint(MPI_Win window, const char *key, char value[MPI_MAX_INFO_VAL + 1]) {
    MPI_Info info;
    int found = 0;
    MPI_Win_get_info(window, &info);
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
    MPI_Info_free(&info);
    return found;
}

static void check_same_hint(MPI_Win native, const char *key) {
    char wanted[MPI_MAX_INFO_VAL + 1], got[MPI_MAX_INFO_VAL + 1];
    if (read_hint(native, key, wanted))
        CHECK(read_hint(win, key, got) && strcmp(got, wanted) == 0);
}

SCENARIO(hints_as_on_a_native_window) {
    const char *const choices[] = {"true", "false"};
    for (int i = 0; i < 2; i++) {
        MPI_Win native;
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "alloc_shared_noncontig", choices[i]);
        MPI_Info_set(info, "no_locks", choices[i]);
        MPI_Win_allocate_shared(16, 1, info, my_host(), &cells, &native);
        // expect: note shared-not-shareable repaired
        MPI_Win_allocate_shared(16, 1, info, MPI_COMM_WORLD, &cells, &win);
        check_same_hint(native, "alloc_shared_noncontig");
        check_same_hint(native, "no_locks");
        MPI_Info_set(info, "accumulate_ordering", "none");
        MPI_Win_set_info(native, info);
        MPI_Win_set_info(win, info);
        check_same_hint(native, "accumulate_ordering");
        MPI_Info_free(&info);
        MPI_Win_free(&native);
        MPI_Win_free(&win);
    }
}
