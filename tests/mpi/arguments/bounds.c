/* An operation is held to its target's own size and unit, and to the bytes that its type names. */
#include "arguments/common.h"

#include <stdint.h>
#include <string.h>

/* Rank 0 is the origin. Sizes are multiples of 16, since MPICH 4.0.2 misplaces other windows. */
enum { EMPTY = 2, MARGIN = 64, FILLER = 0x5a };
static const MPI_Aint sizes[] = {80, 48, 0, 112};
static const int units[] = {1, 8, 4, 16};

#ifdef OPEN_MPI
enum { LIBRARY_CHECKS_BOUNDS = true };
#else
enum { LIBRARY_CHECKS_BOUNDS = false };
#endif

static _Alignas(64) unsigned char arena[MARGIN + 112 + MARGIN];
static unsigned char *own;
static long source[32], result[32];

static void open_uneven_window(void) {
    memset(arena, FILLER, sizeof arena);
    remake_window(arena + MARGIN, sizes[rank], units[rank], MPI_INFO_NULL);
    own = (unsigned char *)cells;
    for (MPI_Aint i = 0; i < sizes[rank]; i++)
        own[i] = FILLER;
    begin();
}

/* Allocated windows are each other's neighbours; a created one has its margins. */
static int changed_bytes(void) {
    const bool created = own == arena + MARGIN;
    const unsigned char *bytes = created ? arena : own;
    int changed = 0;
    end();
    for (MPI_Aint i = 0; i < (created ? (MPI_Aint)sizeof arena : sizes[rank]); i++)
        changed += bytes[i] != FILLER;
    return changed;
}

static void write_in_bulk(int to, MPI_Aint at, int n, MPI_Datatype type) {
    MPI_Datatype l = MPI_LONG;
    MPI_Op op = MPI_BAND;
    MPI_Request r;
    REFUSED(MPI_Put(source, n, l, to, at, n, type, win));                              // site: put
    REFUSED(MPI_Accumulate(source, n, l, to, at, n, type, op, win));                   // site: add
    REFUSED(MPI_Get_accumulate(source, n, l, result, n, l, to, at, n, type, op, win)); // site: both
    REFUSED(MPI_Rput(source, n, l, to, at, n, type, win, &r));                         // site: rput
    REFUSED(MPI_Raccumulate(source, n, l, to, at, n, type, op, win, &r));              // site: radd
    // site: rboth
    REFUSED(MPI_Rget_accumulate(source, n, l, result, n, l, to, at, n, type, op, win, &r));
}

static void write_in_every_way(int to, MPI_Aint at) {
    write_in_bulk(to, at, 1, MPI_LONG);
    REFUSED(MPI_Fetch_and_op(source, result, MPI_LONG, to, at, MPI_BAND, win)); // site: single
    REFUSED(MPI_Compare_and_swap(source, &one, result, MPI_LONG, to, at, win)); // site: swap
}

static void stray_around(int to) {
    const MPI_Aint size = sizes[to], vast = (MPI_Aint)1 << 62;
    write_in_every_way(to, size / units[to]);
    write_in_every_way(to, INTPTR_MAX - 7);
    write_in_every_way(to, vast); /* times most units, this wraps to zero */
    write_in_bulk(to, 0, (int)size / 8 + 1, MPI_LONG);
    write_in_bulk(to, 0, 1, placed(MPI_LONG, size));
    write_in_bulk(to, 0, 1, placed(MPI_LONG, -8));
    write_in_bulk(to, 0, 1, resized(placed(MPI_LONG, size), 0, 8)); /* the extent would fit */
    write_in_bulk(to, 0, 2, resized(MPI_LONG, 0, size + 8));
    write_in_bulk(to, 0, 2, resized(MPI_LONG, 0, -8));
    write_in_bulk(to, 0, 5, resized(MPI_LONG, 0, vast)); /* the last one wraps to zero */
}

/* Each call strays in 10 or 3 ways at each of the 4 targets. */
SCENARIO(writes_are_refused) {
    // run: ranks=4 window=allocate
    // run: ranks=4 window=create
    // run: ranks=4 window=shared
    // run: ranks=4 window=create hosts=2 round-robin
    // expect: error out-of-bounds at=put call=MPI_Put count=40 ranks=0
    // expect: error out-of-bounds at=add call=MPI_Accumulate count=40
    // expect: error out-of-bounds at=both call=MPI_Get_accumulate count=40
    // expect: error out-of-bounds at=rput call=MPI_Rput count=40
    // expect: error out-of-bounds at=radd call=MPI_Raccumulate count=40
    // expect: error out-of-bounds at=rboth call=MPI_Rget_accumulate count=40
    // expect: error out-of-bounds at=single call=MPI_Fetch_and_op count=12
    // expect: error out-of-bounds at=swap call=MPI_Compare_and_swap count=12
    open_uneven_window();
    for (int to = 0; rank == 0 && to < ranks; to++) {
        stray_around(to);
        MPI_Datatype last_byte_outside = placed(MPI_LONG, sizes[to] - 7);
        // expect: error out-of-bounds count=4
        REFUSED(MPI_Put(source, 1, MPI_LONG, to, 0, 1, last_byte_outside, win));
        // expect: error out-of-bounds count=4
        REFUSED(MPI_Put(source, 1, MPI_CHAR, to, 0, 1, placed(MPI_CHAR, -1), win));
    }
    CHECK(changed_bytes() == 0 && result[0] == 0);
}

/* Rank 3's neighbouring bytes exist, so the library survives whether it looks or not. */
SCENARIO(reads_go_on_to_the_library) {
    // run: ranks=4 window=allocate
    // run: ranks=4 window=create hosts=2
    const MPI_Aint past = sizes[3] / units[3];
    MPI_Datatype l = MPI_LONG;
    MPI_Request r;
    open_uneven_window();
    if (rank == 0) {
        // expect: error out-of-bounds call=MPI_Get count=1 ranks=0
        const int code = MPI_Get(&result[0], 1, l, 3, past, 1, l, win);
        flush();
        CHECK(code == MPI_SUCCESS || LIBRARY_CHECKS_BOUNDS);
        if (code == MPI_SUCCESS && own == arena + MARGIN)
            CHECK(memcmp(result, arena, sizeof *result) == 0);
        // expect: error out-of-bounds call=MPI_Rget
        wait_if_issued(MPI_Rget(&result[1], 1, l, 3, past, 1, l, win, &r), &r);
        // expect: error out-of-bounds call=MPI_Get_accumulate
        MPI_Get_accumulate(NULL, 0, l, &result[2], 1, l, 3, past, 1, l, MPI_NO_OP, win);
        // expect: error out-of-bounds call=MPI_Fetch_and_op
        MPI_Fetch_and_op(NULL, &result[3], l, 3, past, MPI_NO_OP, win);
    }
    CHECK(changed_bytes() == 0);
}

static void put(int count, int to, MPI_Aint at, MPI_Datatype type) {
    WORKS(MPI_Put(source, count, MPI_LONG, to, at, count, type, win));
    flush();
}

static void touch_both_ends(int to) {
    const MPI_Aint last = sizes[to] - 8, unit = units[to];
    const MPI_Aint offsets[] = {-4096, last, 4096};
    put(1, to, 0, MPI_LONG);
    put(1, to, 0, resized(placed(MPI_LONG, last), 0, 4096));
    put(1, to, 0, resized(MPI_LONG, -4096, 8192));
    put(1, to, 1, placed(MPI_LONG, -unit));
    put(1, to, 1000, placed(MPI_LONG, last - 1000 * unit));
    put(2, to, 0, resized(MPI_LONG, 0, last));
    put(2, to, 0, resized(placed(MPI_LONG, last), 0, -last));
    put(1, to, 0,
        record(3, (int[]){0, 1, 0}, offsets, (MPI_Datatype[]){MPI_INT, MPI_LONG, MPI_INT}));
    MPI_Datatype nothing = contiguous(0, MPI_LONG);
    WORKS(MPI_Get(result, 1, MPI_LONG, to, 0, 1, couple(MPI_LONG, 0, nothing, 4096), win));
    flush();
}

SCENARIO(near_misses_are_silent) {
    // run: ranks=4 window=shared
    // run: ranks=4 window=create
    // run: ranks=4 window=allocate hosts=2
    open_uneven_window();
    for (int to = 0; rank == 0 && to < ranks; to++) {
        put(0, to, 1000, MPI_LONG);
        put(1, MPI_PROC_NULL, 1000, MPI_LONG);
        if (to != EMPTY)
            touch_both_ends(to);
    }
    CHECK(changed_bytes() == (rank == EMPTY ? 0 : 16));
    CHECK(rank == EMPTY || (own[0] == 0 && own[sizes[rank] - 1] == 0));
}
