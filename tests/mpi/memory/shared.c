/* Two processes' direct accesses to a shared window. */
// run: checks=memory window=shared
// run: checks=memory window=shared fixups=none mpi=openmpi
#include "memory/common/accesses.h"

#include <stdatomic.h>

static long *theirs;

static void synchronise(void) {
    MPI_Win_sync(win);
    MPI_Barrier(WORLD);
    MPI_Win_sync(win);
}

static void with_too_little_order(void) {
    STORE(cells[0], 1); // site: unordered
    LOAD(theirs[0]);    // expect: error race-shared-memory with=unordered
    synchronise();
    STORE(cells[1], 1); // site: never_synced
    MPI_Barrier(WORLD);
    LOAD(theirs[1]); // expect: warning shared-sync-missing with=never_synced
    synchronise();
    STORE(cells[2], 1); // site: synced_by_writer
    MPI_Win_sync(win);
    MPI_Barrier(WORLD);
    LOAD(theirs[2]); // expect: warning shared-sync-missing with=synced_by_writer
    synchronise();
}

static void in_order(void) {
    STORE(cells[3], 1);
    synchronise();
    LOAD(theirs[3]);
    synchronise();
    STORE(cells[3], 2);
    STORE(theirs[4], 2);
    synchronise();
}

static void by_a_flag(void) {
    STORE(cells[5], 7);
    atomic_store_explicit((_Atomic long *)&cells[6], 1, memory_order_release);
    while (!atomic_load_explicit((_Atomic long *)&theirs[6], memory_order_acquire))
        continue;
    CHECK(theirs[5] == 7);
    atomic_fetch_add((_Atomic long *)&(rank ? theirs : cells)[7], 1);
    synchronise();
}

SCENARIO(need_order_and_fences) {
    MPI_Win_shared_query(win, peer, &(MPI_Aint){0}, &(int){0}, &theirs);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    synchronise();
    with_too_little_order();
    in_order();
    by_a_flag();
    MPI_Win_unlock_all(win);
    MPI_Win_fence(0, win);
    STORE(cells[8], 1);
    MPI_Win_fence(0, win);
    LOAD(theirs[8]);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}
