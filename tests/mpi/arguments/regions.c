/* Attaching and detaching, and the calls that need one flavor of window. */
#include "arguments/dynamic.h"

// run: window=none

/* Whatever a library makes of an overlap, the region that was there first stays usable. */
SCENARIO(overlapping_regions) {
    open_dynamic_window();
    for (int first = 8; first <= 72; first += 16)
        attach(first, 4);
    MPI_Win_attach(win, &pool[8], 32);             // expect: error attach-overlap ranks=0,1
    MPI_Win_attach(win, &pool[25], 8);             // expect: error attach-overlap
    MPI_Win_attach(win, &pool[39], 48);            // expect: error attach-overlap
    MPI_Win_attach(win, &pool[55], 9);             // expect: error attach-overlap
    MPI_Win_attach(win, (char *)&pool[76] - 1, 8); // expect: error attach-overlap
    enter(BY_FENCE);
    WORKS(PUT_AT(8, 4));
    leave(BY_FENCE);
    CHECK(pool_sum() == 4);
}

SCENARIO(regions_that_only_touch) {
    open_dynamic_window();
    attach(8, 4);
    attach(4, 4);
    attach(12, 4);
    detach(8);
    attach(9, 2);
    MPI_Win other = win;
    open_dynamic_window();
    attach(4, 12);
    detach(4);
    WORKS(MPI_Win_detach(other, &pool[4]));
    WORKS(MPI_Win_free(&other));
}

SCENARIO(detach_of_no_region) {
    open_dynamic_window();
    attach(0, 4);
    attach(8, 4);
    attach(16, 4);
    detach(8);
    MPI_Win_detach(win, &pool[8]);  // expect: error detach-unknown ranks=0,1
    MPI_Win_detach(win, &pool[17]); // expect: error detach-unknown
    MPI_Win_detach(win, &pool[32]); // expect: error detach-unknown
    enter(BY_FENCE);
    WORKS(PUT_AT(16, 4));
    leave(BY_FENCE);
    CHECK(pool_sum() == 4);
}

SCENARIO(attach_to_a_fixed_window) {
    // run: window=allocate
    // run: window=shared
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_attach(win, pool, 8); // expect: error wrong-flavor call=MPI_Win_attach ranks=0,1
    MPI_Win_detach(win, pool);    // expect: error wrong-flavor call=MPI_Win_detach

    /* MPI 4.1 allows this on all three, though older libraries refuse it. */
    MPI_Aint size = 0;
    int unit = 0;
    void *base = NULL;
    const int code = MPI_Win_shared_query(win, rank, &size, &unit, &base);
    CHECK(code != MPI_SUCCESS ? window_flavor() != MPI_WIN_FLAVOR_SHARED : size == 0 || base);
}

SCENARIO(query_of_a_dynamic_window) {
    // run: window=none halt
    MPI_Aint size = 0;
    int unit = 0;
    void *base = NULL;
    open_dynamic_window();
    MPI_Win_shared_query(win, peer, &size, &unit, &base); // expect: error wrong-flavor
}
