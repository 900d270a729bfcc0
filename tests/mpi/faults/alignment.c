/* Windows at any base and of any size. MPICH 4.0.2 misplaces their data without the fixup. */
#include "support/scenario.h"

#include <stdint.h>
#include <string.h>

// run: ranks=2 window=none
// run: ranks=3 hosts=3 window=none
// expect: note library-workaround repaired anywhere optional several

enum { ROOM = 256, MARGIN = 64, UNTOUCHED = 0x5a, ROUNDS = 12 };

static void check_attributes(const void *base, MPI_Aint size, int unit, int flavor) {
    void *got_base = NULL;
    MPI_Aint *got_size = NULL;
    int *got_unit = NULL;
    int *got_flavor = NULL;
    int found = 0;
    MPI_Win_get_attr(win, MPI_WIN_BASE, &got_base, &found);
    MPI_Win_get_attr(win, MPI_WIN_SIZE, &got_size, &found);
    MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, &got_unit, &found);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &got_flavor, &found);
    CHECK(size == 0 || got_base == base);
    CHECK(*got_size == size && *got_unit == unit && *got_flavor == flavor);
}

/* In even rounds all ranks are alike. */
static int drawn(int round, int owner, unsigned salt, int choices) {
    uint64_t seed = (uint64_t)round * 64 + (uint64_t)(round % 2 ? owner : 0) * 8 + salt;
    return (int)((seed + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 40) % choices;
}

static int unit_of(int round, int owner) {
    return 1 + drawn(round, owner, 0, 7);
}

/* The first byte, and the first of the last unit. */
static void put_at_both_ends(int round, const char *base, int units) {
    const char marks[] = {1, 2};
    MPI_Win_fence(0, win);
    MPI_Put(&marks[0], 1, MPI_BYTE, peer, 0, 1, MPI_BYTE, win);
    MPI_Put(&marks[1], 1, MPI_BYTE, peer, units - 1, 1, MPI_BYTE, win);
    MPI_Win_fence(0, win);
    int unit = unit_of(round, rank);
    for (int at = 0; at < units * unit; at++)
        CHECK(base[at] == (at == 0 ? 1 : at == (units - 1) * unit ? 2 : UNTOUCHED));
}

SCENARIO(created_at_any_byte) {
    static _Alignas(MARGIN) char memory[ROOM];
    for (int round = 0; round < ROUNDS; round++) {
        const int units = 2 + round;
        int unit = unit_of(round, rank);
        char *base = memory + MARGIN + drawn(round, rank, 1, 32);
        memset(memory, UNTOUCHED, sizeof memory);
        MPI_Win_create(base, (MPI_Aint)units * unit, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        check_attributes(base, (MPI_Aint)units * unit, unit, MPI_WIN_FLAVOR_CREATE);
        put_at_both_ends(round, base, units);
        MPI_Win_free(&win);
        memset(base, UNTOUCHED, (size_t)units * (size_t)unit);
        for (size_t at = 0; at < sizeof memory; at++)
            CHECK(memory[at] == UNTOUCHED);
    }
}

SCENARIO(allocated_in_any_size) {
    for (int round = 0; round < ROUNDS; round++) {
        const int units = 2 + round;
        int unit = unit_of(round, rank);
        char *base = NULL;
        MPI_Win_allocate((MPI_Aint)units * unit, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
        memset(base, UNTOUCHED, (size_t)units * (size_t)unit);
        check_attributes(base, (MPI_Aint)units * unit, unit, MPI_WIN_FLAVOR_ALLOCATE);
        put_at_both_ends(round, base, units);
        MPI_Win_free(&win);
    }
}

static void update_by_every_call(int *got) {
    static const int values[] = {0, 1, 2, 3, 4, 5, 6, 7};
    MPI_Request requests[3];
    MPI_Put(&values[1], 1, MPI_INT, peer, 0, 1, MPI_INT, win);
    MPI_Rput(&values[2], 1, MPI_INT, peer, 1, 1, MPI_INT, win, &requests[0]);
    MPI_Accumulate(&values[3], 1, MPI_INT, peer, 2, 1, MPI_INT, MPI_SUM, win);
    MPI_Raccumulate(&values[4], 1, MPI_INT, peer, 3, 1, MPI_INT, MPI_SUM, win, &requests[1]);
    MPI_Get_accumulate(&values[5], 1, MPI_INT, &got[0], 1, MPI_INT, peer, 4, 1, MPI_INT, MPI_SUM,
                       win);
    MPI_Rget_accumulate(&values[6], 1, MPI_INT, &got[1], 1, MPI_INT, peer, 5, 1, MPI_INT, MPI_SUM,
                        win, &requests[2]);
    MPI_Fetch_and_op(&values[7], &got[2], MPI_INT, peer, 6, MPI_SUM, win);
    MPI_Compare_and_swap(&values[1], &values[0], &got[3], MPI_INT, peer, 7, win);
    for (int i = 0; i < 3; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

/* Rank 0's base is aligned, and an aligned window lives beside this one. */
SCENARIO(every_operation) {
    static _Alignas(MARGIN) int memory[16];
    static const int expected[8] = {1, 2, 3, 4, 5, 6, 7, 1};
    int got[8] = {9, 9, 9, 9};
    open_window("create");
    MPI_Win aligned = win;
    MPI_Win_create(&memory[rank], sizeof expected, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD,
                   &win);
    MPI_Win_lock_all(0, win);
    update_by_every_call(got);
    MPI_Win_flush(peer, win);
    CHECK(got[0] == 0 && got[1] == 0 && got[2] == 0 && got[3] == 0);
    MPI_Request request;
    MPI_Get(got, 4, MPI_INT, peer, 0, 4, MPI_INT, win);
    MPI_Rget(got + 4, 4, MPI_INT, peer, 4, 4, MPI_INT, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    CHECK(memcmp(got, expected, sizeof got) == 0 && memcmp(&memory[rank], got, sizeof got) == 0);

    win = aligned;
    MPI_Win_fence(0, win);
    PUT(peer);
    MPI_Win_fence(0, win);
    CHECK(cells[(rank + ranks - 1) % ranks] == 1);
}

SCENARIO(bounds_stay_the_programs) {
    // run: ranks=2 window=none
    long *base = NULL;
    MPI_Win_allocate(sizeof *base, sizeof *base, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, win);
    // expect: error out-of-bounds
    int error = MPI_Put(&one, 1, MPI_LONG, peer, 1, 1, MPI_LONG, win);
    CHECK(error_class(error) == MPI_ERR_RMA_RANGE);
    MPI_Win_fence(0, win);
}
