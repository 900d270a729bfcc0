/* A shared window takes no more memory, and no more context ids, than it must. */
#include "support/scenario.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

// run: window=none ranks=2
// run: window=none ranks=2 hosts=2
// expect: note shared-not-shareable repaired at=made across-hosts

__attribute__((noinline)) static char *allocate(MPI_Aint size, const char *noncontig,
                                                MPI_Win *made) {
    char *base = NULL;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", noncontig);
    MPI_Win_allocate_shared(size, 1, info, MPI_COMM_WORLD, &base, made); // site: made
    MPI_Info_free(&info);
    return base;
}

SCENARIO(untouched_pages_take_no_memory) {
    enum { PAGES = 4096 };
    static unsigned char is_resident[PAGES];
    const size_t page = (size_t)getpagesize();
    char *arena = allocate((MPI_Aint)((PAGES + 1) * page), "false", &win);
    arena += -(uintptr_t)arena % page;
    arena[0] = 1;
    size_t resident = 0;
    CHECK(mincore(arena, PAGES * page, is_resident) == 0);
    for (int i = 0; i < PAGES; i++)
        resident += is_resident[i] & 1;
    CHECK(resident > 0 && resident < PAGES / 2);
}

SCENARIO(an_empty_segment_that_may_lie_apart_is_null) {
    // skip: mpich3 hosts=1: it gives the next segment's address
    MPI_Aint size = 1;
    int unit = 0;
    char *theirs = NULL;
    const char *own = allocate(rank == 1 ? 0 : 24, "true", &win);
    MPI_Win_shared_query(win, 1, &size, &unit, &theirs);
    CHECK(size == 0 && !theirs && !own == (rank == 1));
}

/* MPICH has 2,048 context ids, and each of its windows takes one. */
SCENARIO(a_window_takes_one_context_id) {
    // run: window=none ranks=2 mpi=mpich
    // run: window=none ranks=2 hosts=2 mpi=mpich
    enum { WINDOWS = 1100 };
    static MPI_Win windows[WINDOWS];
    for (int i = 0; i < WINDOWS; i++)
        allocate(8, "false", &windows[i]);
    for (int i = 0; i < WINDOWS; i++)
        CHECK(MPI_Win_free(&windows[i]) == MPI_SUCCESS);
}

/* More windows than a rank has control blocks to lend, twice over. A block that was used before, or
 * that another window has too, would let a fence return before the slower rank's put. */
SCENARIO(each_window_has_a_fresh_control_block) {
    // run: window=none ranks=2
    enum { WINDOWS = 20 };
    MPI_Win windows[WINDOWS];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < WINDOWS; i++) {
            char *own = allocate(1, "false", &windows[i]);
            *own = 0;
            MPI_Win_fence(0, windows[i]);
            if (rank == 0) {
                usleep(2000);
                MPI_Put("x", 1, MPI_CHAR, 1, 0, 1, MPI_CHAR, windows[i]);
            }
            MPI_Win_fence(MPI_MODE_NOSUCCEED, windows[i]);
            CHECK(*own == (rank ? 'x' : 0));
        }
        for (int i = 0; i < WINDOWS; i++)
            MPI_Win_free(&windows[i]);
    }
}
