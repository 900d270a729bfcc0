/* Operations on a dynamic window that miss what their target has attached. */
#include "arguments/dynamic.h"

// run: window=none
// run: window=none hosts=2

/* Each of two ranks strays once in each of four styles. */
SCENARIO(beside_the_regions) {
    MPI_Datatype l = MPI_LONG;
    long got = 0;
    open_dynamic_window();
    attach(8, 4);
    attach(16, 4);
    if (rank == 0)
        attach(32, 1);
    for (enum style style = 0; style < STYLES; style++) {
        enter(style);
        REFUSED(PUT_AT(7, 1));  // expect: error dynamic-unattached count=8 ranks=0,1
        REFUSED(PUT_AT(7, 2));  // expect: error dynamic-unattached count=8
        REFUSED(PUT_AT(11, 6)); // expect: error dynamic-unattached count=8
        REFUSED(PUT_AT(20, 1)); // expect: error dynamic-unattached count=8
        // expect: error dynamic-unattached count=8
        REFUSED(MPI_Put(ones, 1, l, peer, at(19) + 1, 1, l, win));
        /* Both ends are attached. */
        // expect: error dynamic-unattached count=8
        REFUSED(MPI_Put(ones, 3, l, peer, at(8), 1, vector(3, 1, 4, l), win));
        /* An offset in place of an address. */
        // expect: error dynamic-unattached count=8
        REFUSED(MPI_Put(ones, 1, l, peer, 0, 1, l, win));
        // expect: error dynamic-unattached call=MPI_Accumulate count=8
        REFUSED(MPI_Accumulate(ones, 1, l, peer, at(12), 1, l, MPI_SUM, win));
        // expect: error dynamic-unattached call=MPI_Fetch_and_op count=8
        REFUSED(MPI_Fetch_and_op(ones, &got, l, peer, at(12), MPI_SUM, win));
        // expect: error dynamic-unattached call=MPI_Compare_and_swap count=8
        REFUSED(MPI_Compare_and_swap(ones, &one, &got, l, peer, at(12), win));
        if (rank == 0)
            REFUSED(PUT_AT(32, 1)); // expect: error dynamic-unattached count=4 ranks=0
        WORKS(MPI_Accumulate(ones, 4, l, peer, at(16), 4, l, MPI_SUM, win));
        leave(style);
    }
    CHECK(pool_sum() == 4L * STYLES && pool[19] == STYLES);

    enter(BY_LOCK);
    MPI_Get(&got, 1, l, peer, at(12), 1, l, win); // expect: error dynamic-unattached count=2
    leave(BY_LOCK);
}

SCENARIO(attached_to_another_window) {
    // run: window=none
    open_dynamic_window();
    attach(0, 4);
    MPI_Win other = win;
    open_dynamic_window();
    enter(BY_FENCE);
    REFUSED(PUT_AT(0, 1)); // expect: error dynamic-unattached count=2
    leave(BY_FENCE);
    CHECK(pool_sum() == 0);
    MPI_Win_free(&other);
}

static bool on_one_host(void) {
    MPI_Comm host;
    int size = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &size);
    MPI_Comm_free(&host);
    return size == ranks;
}

/* From another host an operation may overtake the word of a detach, but not for ever. */
SCENARIO(after_a_detach) {
    const double patience = on_one_host() ? 0 : 10;
    open_dynamic_window();
    attach(16, 1);
    for (enum style style = 0; style < STYLES; style++) {
        attach(0, 4);
        enter(style);
        WORKS(PUT_AT(0, 4));
        leave(style);
        detach(0);
        MPI_Barrier(MPI_COMM_WORLD); /* A fence or a start need not wait for the peer's detach. */
        const double start = MPI_Wtime();
        for (int refused = 0, by_all = 0; !by_all;) {
            enter(style);
            if (!refused)
                refused = PUT_AT(0, 1) != MPI_SUCCESS; // expect: error dynamic-unattached count=8
            CHECK(refused || MPI_Wtime() - start < patience);
            WORKS(PUT_AT(16, 1));
            leave(style);
            MPI_Allreduce(&refused, &by_all, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
        }
    }
}

SCENARIO(across_adjacent_regions) {
    MPI_Datatype l = MPI_LONG;
    open_dynamic_window();
    attach(0, 4);
    attach(4, 4);
    for (enum style style = 0; style < STYLES; style++) {
        enter(style);
        WORKS(PUT_AT(3, 2)); // expect: note dynamic-spans-regions count=8 ranks=0,1
        leave(style);
    }
    enter(BY_LOCK_ALL);
    WORKS(PUT_AT(0, 4));
    WORKS(PUT_AT(4, 4));
    flush();
    WORKS(MPI_Put(ones, 2, l, peer, at(3), 1, vector(2, 1, 2, l), win));
    /* Leaving the second region is the worse fault. */
    REFUSED(PUT_AT(2, 7)); // expect: error dynamic-unattached
    leave(BY_LOCK_ALL);
    CHECK(pool_sum() == 8 && pool[8] == 0);
}

/* The regions that rmaguard could not list are not taken for unattached. */
SCENARIO(more_regions_than_are_listed) {
    // run: window=none mpi=mpich incomplete
    // run: window=none mpi=mpich hosts=2 incomplete
    enum { REGIONS = 32800 };
    static char bytes[2 * REGIONS];
    open_dynamic_window();
    for (int i = 0; rank == 0 && i < REGIONS; i++)
        WORKS(MPI_Win_attach(win, &bytes[2L * i], 1));
    attach(8, 4);
    begin();
    for (int i = 0; i < 4; i++)
        WORKS(PUT_AT(8 + i, 1));
    end();
    CHECK(pool_sum() == 4);
}
