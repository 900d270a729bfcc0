/* Legal uses of a dynamic window, in which an origin's view of the regions could be out of date. */
#include "arguments/dynamic.h"

#include <time.h>

// run: window=none
// run: window=none hosts=2

static void dawdle(void) {
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
}

/* Rank 0 knows the address, and need not wait in its own fence or start. */
SCENARIO(just_before_the_epoch) {
    open_dynamic_window();
    for (enum style style = BY_FENCE; style <= BY_PSCW; style++) {
        const int first = 8 * (int)style;
        if (rank == 1)
            dawdle();
        attach(first, 2);
        enter(style);
        WORKS(PUT_AT(first, 2));
        leave(style);
    }
    CHECK(pool_sum() == 4);

    /* Here the target's own lock holds the origin back. */
    if (rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        dawdle();
        attach(16, 1);
    } else {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        WORKS(PUT_AT(16, 1));
    }
    WORKS(MPI_Win_unlock(1, win));
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(pool[16] == rank);
}

static void visit(int first, int count) {
    MPI_Barrier(MPI_COMM_WORLD);
    WORKS(MPI_Accumulate(ones, count, MPI_LONG, peer, at(first), count, MPI_LONG, MPI_SUM, win));
    flush();
    MPI_Barrier(MPI_COMM_WORLD);
}

SCENARIO(changed_during_an_epoch) {
    open_dynamic_window();
    begin();
    attach(0, 2);
    visit(0, 2);
    attach(2, 2);
    visit(2, 2);
    /* The two regions become one, which no operation spans. */
    detach(0);
    detach(2);
    attach(0, 4);
    visit(0, 4);
    detach(0);
    attach(0, 8);
    visit(0, 8);
    detach(0);
    attach(1, 1);
    visit(1, 1);
    end();
    CHECK(pool_sum() == 17 && pool[1] == 4);
}

SCENARIO(holes_between_regions) {
    enum { REGIONS = 100 };
    static long values[REGIONS];
    MPI_Datatype l = MPI_LONG;
    open_dynamic_window();
    for (int i = 0; i < REGIONS; i++) {
        values[i] = 1;
        attach(2 * (i * 37 % REGIONS), 1);
    }
    attach(300, 1);
    attach(400, 1);
    attach(500, 1);
    enter(BY_FENCE);
    WORKS(MPI_Put(values, REGIONS, l, peer, at(0), 1, vector(REGIONS, 1, 2, l), win));
    WORKS(MPI_Put(values, 2, l, peer, at(300), 2, resized(l, 0, 800), win));
    /* The target's address may be in the type, though Open MPI 4.1 refuses that on one host. */
    // expect: note library-refused optional
    const bool sent = MPI_Put(values, 1, l, peer, 0, 1, placed(l, at(500)), win) == MPI_SUCCESS;
    MPI_Put(values, 0, l, peer, at(1), 0, l, win);
    leave(BY_FENCE);
    CHECK(pool_sum() == REGIONS + 2 + sent && pool[198] == 1 && pool[400] == 1);
}

/* Each rank appends to a list that the other follows, with nothing but RMA between them. */
SCENARIO(linked_list) {
    enum { NODES = 40, NODE = 4, NEXT = 0, VALUE = 1, LONG = sizeof(long) };
    open_dynamic_window();
    attach(0, 2);
    begin();
    MPI_Aint node = at(0);
    for (int i = 1; i <= NODES; i++) {
        const int first = i * NODE;
        const long link = address_of(&pool[first]);
        pool[first + VALUE] = i;
        MPI_Win_sync(win);
        attach(first, 2);
        const MPI_Aint tail = address_of(&pool[first - NODE + NEXT]);
        WORKS(MPI_Accumulate(&link, 1, MPI_LONG, rank, tail, 1, MPI_LONG, MPI_REPLACE, win));
        flush();

        long next = 0, value = 0;
        while (next == 0) {
            WORKS(MPI_Fetch_and_op(&one, &next, MPI_LONG, peer, node, MPI_NO_OP, win));
            flush();
        }
        node = next;
        WORKS(MPI_Get(&value, 1, MPI_LONG, peer, node + (MPI_Aint)VALUE * LONG, 1, MPI_LONG, win));
        flush();
        CHECK(value == i);
    }
    end();
}

/* MPICH names a window after its communicator's context, which a new one may have inherited. */
SCENARIO(beside_a_window_of_a_new_communicator) {
    static _Alignas(64) long memory[8];
    MPI_Comm copy;
    MPI_Win other;
    open_dynamic_window();
    attach(0, 1);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, copy, &other);
    enter(BY_LOCK);
    WORKS(PUT_AT(0, 1));
    leave(BY_LOCK);
    CHECK(pool_sum() == 1);
    MPI_Win_free(&other);
    MPI_Comm_free(&copy);
}
