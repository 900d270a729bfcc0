/* Info keys that promise what is not so. */
#include "arguments/common.h"

#include <string.h>

// run: window=none

#define WORLD MPI_COMM_WORLD

static _Alignas(64) long memory[CELLS];

/* Without a value, the key is left out. */
static MPI_Info hint(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    if (value)
        MPI_Info_set(info, key, value);
    return info;
}

/* A finding's severity rests on this. */
static bool is_reported(const char *key) {
    char value[MPI_MAX_INFO_VAL + 1];
    int found = 0;
    MPI_Info used;
    MPI_Win_get_info(win, &used);
    MPI_Info_get(used, key, MPI_MAX_INFO_VAL, value, &found);
    MPI_Info_free(&used);
    return found && strcmp(value, "false") != 0;
}

SCENARIO(sizes_and_units_that_are_not_the_same) {
    // run: window=none hosts=2
    const MPI_Aint uneven = rank == 0 ? 32 : 16;
    MPI_Info same_size = hint("same_size", "true"), same_unit = hint("same_disp_unit", "true");
    MPI_Win_allocate(uneven, 8, same_size, WORLD, &cells, &win); // expect: error info-same-size
    CHECK(is_reported("same_size"));
    MPI_Win_free(&win);
    // expect: error info-same-disp-unit
    MPI_Win_create(memory, 32, 4 << rank, same_unit, WORLD, &win);
    CHECK(is_reported("same_disp_unit"));
    MPI_Win_free(&win);

    /* Each key speaks of one thing only. */
    MPI_Win_allocate(32, 4 << rank, same_size, WORLD, &cells, &win);
    MPI_Win_free(&win);
    MPI_Win_create(memory, uneven, 8, same_unit, WORLD, &win);
    MPI_Win_free(&win);
    MPI_Win_allocate(uneven, 8, hint("same_size", "false"), WORLD, &cells, &win);
}

SCENARIO(sameness_that_a_rank_does_not_claim) {
    // run: window=none halt
    MPI_Info info = hint("same_size", rank == 0 ? "true" : NULL);
    MPI_Win_create(memory, 32, 8, info, WORLD, &win); // expect: error info-same-size
    MPI_Win_free(&win);
}

SCENARIO(unit_that_a_rank_does_not_claim) {
    // run: window=none halt
    MPI_Info info = hint("same_disp_unit", rank == 1 ? "true" : "false");
    MPI_Win_create(memory, 32, 8, info, WORLD, &win); // expect: error info-same-disp-unit
    MPI_Win_free(&win);
}

/* Open MPI 4 reports the key, but only because it reports all that it is given. */
SCENARIO(granularity_before_its_standard) {
    // run: window=none
    // skip: intel2021: it has MPI 4.1, and the key binds it
    const char *key = "mpi_accumulate_granularity";
    MPI_Win_allocate(32, 8, hint(key, "8"), WORLD, &cells, &win);
    MPI_Win_free(&win);
    // expect: warning info-granularity
    MPI_Win_allocate(32, 8, hint(key, rank == 0 ? "8" : "16"), WORLD, &cells, &win);
}

SCENARIO(alignment) {
    // skip: intel2021: it crashes on an alignment that is no power of two
    const char *key = "mpi_minimum_memory_alignment";
    MPI_Win_allocate(32, 8, hint(key, "24"), WORLD, &cells, &win); // expect: warning info-alignment
    WORKS(MPI_Win_free(&win));
    // expect: warning info-alignment
    MPI_Win_allocate_shared(32, 8, hint(key, "100"), WORLD, &cells, &win);
    WORKS(MPI_Win_free(&win));
    MPI_Win_allocate(32, 8, hint(key, rank == 0 ? "1" : "4096"), WORLD, &cells, &win);
    WORKS(MPI_Win_free(&win));
}

#define VISIT(target)                                                                              \
    (MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win) == MPI_SUCCESS && MPI_Win_unlock(target, win))

SCENARIO(locks_despite_no_locks) {
    // run: window=allocate
    // run: window=shared
    // skip: openmpi5: MPI_Win_get_info does not report no_locks
    remake_window(memory, 32, 8, hint("no_locks", "true"));
    (void)VISIT(peer); // expect: error info-no-locks call=MPI_Win_lock ranks=0,1
    // expect: error info-no-locks call=MPI_Win_lock_all
    if (MPI_Win_lock_all(0, win) == MPI_SUCCESS)
        MPI_Win_unlock_all(win);
    MPI_Barrier(WORLD);
    CHECK(is_reported("no_locks"));
}

/* The target's key counts, and not the origin's. */
SCENARIO(no_locks_on_one_rank) {
    // run: window=allocate halt
    // skip: openmpi5: MPI_Win_get_info does not report no_locks
    remake_window(memory, 32, 8, hint("no_locks", rank == 1 ? "true" : "false"));
    (void)VISIT(0);
    MPI_Barrier(WORLD);
    if (rank == 0)
        (void)VISIT(1); // expect: error info-no-locks ranks=0
    MPI_Barrier(WORLD);
}

SCENARIO(no_locks_set_later) {
    // run: window=allocate
    // run: window=shared mpi=mpich
    // skip: openmpi5: MPI_Win_get_info does not report no_locks
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    (void)VISIT(peer);
    MPI_Barrier(WORLD);
    WORKS(MPI_Win_set_info(win, hint("no_locks", "true")));
    CHECK(is_reported("no_locks"));
    (void)VISIT(peer); // expect: error info-no-locks count=2
    MPI_Barrier(WORLD);
    /* A call changes only the keys that it names. */
    WORKS(MPI_Win_set_info(win, hint("accumulate_ordering", "none")));
    (void)VISIT(peer); // expect: error info-no-locks count=2
    MPI_Barrier(WORLD);
    WORKS(MPI_Win_set_info(win, hint("no_locks", "false")));
    (void)VISIT(peer);
}

SCENARIO(no_locks_that_the_library_ignores) {
    // run: window=shared mpi=openmpi
    WORKS(MPI_Win_set_info(win, hint("no_locks", "true")));
    CHECK(!is_reported("no_locks"));
    (void)VISIT(peer); // expect: warning info-no-locks
}

SCENARIO(fences_under_no_locks) {
    // run: window=allocate
    remake_window(memory, 32, 8, hint("no_locks", "true"));
    cells[peer] = 0;
    MPI_Win_fence(0, win);
    PUT(peer);
    MPI_Win_fence(0, win);
    CHECK(cells[peer] == 1);
}
