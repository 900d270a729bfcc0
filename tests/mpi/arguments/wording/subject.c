/* Mistakes whose wording wording_test.py reads, by the label of their line. */
#include "arguments/dynamic.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

static long buffer[64];

/* Rank 0 is the origin, and its own window would hold everything. */
static void open_window_of(MPI_Aint size, int unit) {
    if (win != MPI_WIN_NULL) {
        end();
        MPI_Win_free(&win);
    }
    MPI_Win_allocate(rank == 0 ? 4096 : size, rank == 0 ? 2 : unit, MPI_INFO_NULL, MPI_COMM_WORLD,
                     &cells, &win);
    begin();
}

#define SEND(count, at) (rank == 0 ? MPI_Put(buffer, count, i, 1, at, count, i, win) : 0)

SCENARIO(bounds) {
    MPI_Datatype i = MPI_INT;
    open_window_of(8, 4);
    if (rank == 0)
        MPI_Get(buffer, 8, i, 1, 0, 8, i, win); // site: size_in_elements

    open_window_of(400, 4);
    SEND(3, 98);                      // site: one_too_many
    SEND(4, 384);                     // site: displacement_in_bytes
    SEND(5, 1000);                    // site: no_likely_cause
    SEND(1, ((MPI_Aint)1 << 30) + 7); // site: size_wrapped
    SEND(1, -3);                      // site: negative
    SEND(1, (MPI_Aint)1 << 62);       // site: overflow
    if (rank == 0) {
        MPI_Put(buffer, 3, i, 1, 95, 1, placed(vector(3, 1, 10, i), 8), win); // site: strided
        MPI_Put(buffer, 1, i, 1, 2, 1, placed(i, -20), win);                  // site: before
    }
    end();
}

/* Nothing touches the window, so it costs only addresses. */
SCENARIO(wrapped_displacement) {
    const MPI_Aint size = (MPI_Aint)3 << 30;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(memory != MAP_FAILED);
    MPI_Datatype i = MPI_INT;
    MPI_Win_create(memory, size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    begin();
    SEND(1, INT_MIN + 16); // site: displacement_wrapped
    end();
}

SCENARIO(regions) {
    open_dynamic_window();
    if (rank == 1) {
        attach(16, 2);
        attach(0, 4);
        attach(32, 1);
        detach(32);
        printf("pool %ld\n", (long)address_of(pool));
    }
    enter(BY_FENCE);
    if (rank == 0)
        PUT_AT(8, 3); // site: unattached
    leave(BY_FENCE);
}
