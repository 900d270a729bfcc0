/* An operation that leaves its target's segment is refused; one that only comes close is not. */
#include "support/scenario.h"

#include <stdint.h>

// run: window=none ranks=4
// run: window=none ranks=4 hosts=2
// expect: note shared-not-shareable repaired at=made across-hosts

/* Rank 0 is the origin. On two hosts rank 1 shares its host. */
enum { EMPTY = 2, FILLER = 0x5a };
static const MPI_Aint sizes[] = {80, 48, 0, 112};
static const int units[] = {1, 8, 4, 16};

static unsigned char *own;
static long source[32], result[32];

static void open_uneven_window(void) {
    // site: made
    MPI_Win_allocate_shared(sizes[rank], units[rank], MPI_INFO_NULL, MPI_COMM_WORLD, &own, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (MPI_Aint i = 0; i < sizes[rank]; i++)
        own[i] = FILLER;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
}

static int changed_bytes(void) {
    int changed = 0;
    MPI_Win_unlock_all(win);
    MPI_Barrier(MPI_COMM_WORLD);
    for (MPI_Aint i = 0; i < sizes[rank]; i++)
        changed += own[i] != FILLER;
    return changed;
}

static MPI_Datatype long_at(MPI_Aint offset, MPI_Aint extent) {
    MPI_Datatype moved, type;
    MPI_Type_create_hindexed_block(1, 1, &offset, MPI_LONG, &moved);
    MPI_Type_create_resized(moved, 0, extent, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&moved);
    return type;
}

static void refused(int code) {
    CHECK(error_class(code) == MPI_ERR_RMA_RANGE);
    CHECK(result[0] == 0);
}

static void refuse_bulk_calls(int target, MPI_Aint at, int n, MPI_Datatype type) {
    MPI_Datatype local = MPI_LONG;
    MPI_Request request;
    refused(MPI_Put(source, n, local, target, at, n, type, win));                  // site: put
    refused(MPI_Get(result, n, local, target, at, n, type, win));                  // site: get
    refused(MPI_Accumulate(source, n, local, target, at, n, type, MPI_BAND, win)); // site: add
    // site: fetch
    refused(
        MPI_Get_accumulate(source, n, local, result, n, local, target, at, n, type, MPI_BAND, win));
    refused(MPI_Rput(source, n, local, target, at, n, type, win, &request)); // site: rput
    refused(MPI_Rget(result, n, local, target, at, n, type, win, &request)); // site: rget
    // site: radd
    refused(MPI_Raccumulate(source, n, local, target, at, n, type, MPI_BAND, win, &request));
    // site: rfetch
    const int code = MPI_Rget_accumulate(source, n, local, result, n, local, target, at, n, type,
                                         MPI_BAND, win, &request);
    refused(code);
}

static void refuse_every_call(int target, MPI_Aint at) {
    refuse_bulk_calls(target, at, 1, MPI_LONG);
    refused(MPI_Fetch_and_op(source, result, MPI_LONG, target, at, MPI_BAND, win)); // site: single
    refused(MPI_Compare_and_swap(source, &one, result, MPI_LONG, target, at, win)); // site: swap
}

static void stray_around(int target) {
    const MPI_Aint size = sizes[target], unit = units[target];
    refuse_every_call(target, size / unit);
    refuse_every_call(target, (size - (MPI_Aint)sizeof(long) + unit) / unit);
    refuse_every_call(target, -1);
    refuse_every_call(target, INTPTR_MAX);
    refuse_every_call(target, (MPI_Aint)1 << 62); /* times most units, this wraps to zero */
    refuse_bulk_calls(target, 0, (int)size / 8 + 1, MPI_LONG);
    refuse_bulk_calls(target, 0, 1, long_at(size - 7, 8));
    refuse_bulk_calls(target, 0, 1, long_at(-1, 8));
    refuse_bulk_calls(target, 0, 2, long_at(0, size + 8));
    refuse_bulk_calls(target, 0, 2, long_at(0, -8));
    refuse_bulk_calls(target, 0, 5, long_at(0, (MPI_Aint)1 << 62));
}

/* Each call strays in 11 or 5 ways at each of the 4 targets. */
SCENARIO(refused_and_reported) {
    // expect: error out-of-bounds at=put call=MPI_Put window=made count=44 ranks=0
    // expect: error out-of-bounds at=get call=MPI_Get count=44
    // expect: error out-of-bounds at=add call=MPI_Accumulate count=44
    // expect: error out-of-bounds at=fetch call=MPI_Get_accumulate count=44
    // expect: error out-of-bounds at=rput call=MPI_Rput count=44
    // expect: error out-of-bounds at=rget call=MPI_Rget count=44
    // expect: error out-of-bounds at=radd call=MPI_Raccumulate count=44
    // expect: error out-of-bounds at=rfetch call=MPI_Rget_accumulate count=44
    // expect: error out-of-bounds at=single call=MPI_Fetch_and_op count=20
    // expect: error out-of-bounds at=swap call=MPI_Compare_and_swap count=20
    // expect: error disp-negative anywhere several count=5
    open_uneven_window();
    for (int target = 0; rank == 0 && target < ranks; target++)
        stray_around(target);
    CHECK(changed_bytes() == 0);
}

SCENARIO(refused_with_the_checks_off) {
    // run: window=none ranks=4 checks=off
    // run: window=none ranks=4 hosts=2 checks=off
    refused_and_reported();
}

static void put_and_flush(int count, MPI_Datatype local, int target, MPI_Aint at,
                          MPI_Datatype type) {
    CHECK(MPI_Put(source, count, local, target, at, count, type, win) == MPI_SUCCESS);
    MPI_Win_flush(target, win);
}

SCENARIO(near_misses_are_silent) {
    // skip: openmpi5 hosts=2: it refuses an empty datatype beyond the window
    MPI_Datatype nothing;
    MPI_Type_contiguous(0, MPI_LONG, &nothing);
    MPI_Type_commit(&nothing);
    open_uneven_window();
    for (int target = 0; rank == 0 && target < ranks; target++) {
        put_and_flush(0, MPI_LONG, target, 1000, MPI_LONG);
        put_and_flush(3, nothing, target, 1000, nothing);
        if (target == EMPTY)
            continue;
        /* The last byte, with padding beyond it; and the first, from a later displacement. */
        put_and_flush(1, MPI_LONG, target, 0, long_at(sizes[target] - 8, 1000));
        put_and_flush(1, MPI_LONG, target, 1, long_at(-units[target], 8));
    }
    if (rank == 0)
        put_and_flush(1, MPI_CHAR, 0, sizes[0] - 1, MPI_CHAR);
    CHECK(changed_bytes() == (rank == EMPTY ? 0 : 16));
    CHECK(rank == EMPTY || (own[0] == 0 && own[sizes[rank] - 1] == 0));
}
