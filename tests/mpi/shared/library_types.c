/* Types whose arithmetic only the library knows. Accumulates give what its reductions give. */
#include "support/scenario.h"

#include <string.h>

// run: window=none

enum { MOST = 100, WIDEST = 32, SIZE = MOST * WIDEST + 16 };

static _Alignas(64) char origin[SIZE], wanted[SIZE], before[SIZE], fetched[SIZE];
static char *target;

/* Numbers in either format of 16 bytes, and true and false in any. */
static void fill(char *bytes, int size, int seed) {
    memset(bytes, 0, SIZE);
    for (int i = 0; size >= 16 && i < MOST * size / 16; i++) {
        const long double value = 1.5L + (i + seed) % 7;
        memcpy(bytes + 16L * i, &value, 10);
    }
    for (int i = 0; size < 16 && i < MOST; i++)
        memset(bytes + (long)i * size, (i + seed) % 3 ? 0x3f : 0, (size_t)size);
}

/* An extended number leaves its last bytes undefined. */
static bool are_equal(const char *a, const char *b, int size, int count) {
    for (int at = 0; at < size * count; at++)
        if (a[at] != b[at] && (size < 16 || at % 16 < 10))
            return false;
    return true;
}

static void try_count(MPI_Datatype type, int size, MPI_Op op, int count, int shift) {
    fill(before, size, 0);
    fill(origin, size, 1);
    memcpy(wanted, before, SIZE);
    CHECK(MPI_Reduce_local(origin, wanted, count, type, op) == MPI_SUCCESS);
    memcpy(target + shift, before, (size_t)size * MOST);
    MPI_Win_sync(win);
    MPI_Get_accumulate(origin, count, type, fetched, count, type, peer, shift, count, type, op,
                       win);
    MPI_Win_flush(peer, win);
    MPI_Win_sync(win);
    CHECK(are_equal(target + shift, wanted, size, MOST) && are_equal(fetched, before, size, count));
}

/* Returns whether the library has the type and the operation. */
static bool try_type(MPI_Datatype type, MPI_Op op) {
    int size = 0;
    if (MPI_Type_size(type, &size) != MPI_SUCCESS || size == 0 ||
        MPI_Reduce_local(origin, wanted, 1, type, op) != MPI_SUCCESS)
        return false;
    for (int shift = 0; shift <= 8; shift += 8) {
        try_count(type, size, op, 1, shift);
        try_count(type, size, op, MOST, shift);
    }
    return true;
}

static void open_window_of_bytes(void) {
    MPI_Aint size = 0;
    int unit = 0;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Win_allocate_shared(SIZE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &target, &win);
    MPI_Win_shared_query(win, peer, &size, &unit, &target);
}

SCENARIO(as_in_a_reduction) {
    // skip: openmpi5: it is built without Fortran
    open_window_of_bytes();
    MPI_Win_lock_all(0, win);
    CHECK(try_type(MPI_LOGICAL, MPI_LAND) && try_type(MPI_LOGICAL, MPI_LXOR));
#if defined MPI_REAL16 && defined MPI_COMPLEX32
    try_type(MPI_REAL16, MPI_SUM);
    try_type(MPI_REAL16, MPI_MAX);
    try_type(MPI_COMPLEX32, MPI_PROD);
#endif
#ifdef MPI_LOGICAL4
    try_type(MPI_LOGICAL4, MPI_LOR);
#endif
    MPI_Datatype extended;
    if (MPI_Type_create_f90_real(18, MPI_UNDEFINED, &extended) == MPI_SUCCESS)
        try_type(extended, MPI_SUM);
    MPI_Win_unlock_all(win);
}

SCENARIO(no_update_is_lost) {
    // run: window=none ranks=3
    // skip: openmpi5: it is built without Fortran
    enum { FLIPS = 20001 };
    int flags[2] = {1, 1};
    MPI_Reduce_local((int[]){1, 1}, flags, 2, MPI_LOGICAL, MPI_LOR); /* the library's true */
    open_window("shared");
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < FLIPS; i++)
        MPI_Accumulate(flags, 2, MPI_LOGICAL, 0, 0, 2, MPI_LOGICAL, MPI_LXOR, win);
    MPI_Win_unlock_all(win);
    const long cell = settled(0);
    CHECK(rank > 0 || memcmp(&cell, flags, sizeof flags) == 0);
}
