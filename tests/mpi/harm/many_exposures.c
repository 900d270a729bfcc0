/* A lock meets an exposure among many, which the ranks of a host show each other in a table. */
#include "support/scenario.h"

enum { TABLE = 256 };

static MPI_Win windows[TABLE + 1];

static void expose(int count) {
    for (int i = 0; i < count; i++) {
        MPI_Win_allocate_shared(8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &windows[i]);
        if (rank == 0)
            MPI_Win_post(group_of(1), 0, windows[i]); // site: post
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void lock_last_and_finish(int count) {
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, windows[count - 1]); // site: lock
        MPI_Win_unlock(0, windows[count - 1]);
    }
    for (int i = 0; i < count; i++) {
        if (rank == 1) {
            MPI_Win_start(group_of(0), 0, windows[i]);
            MPI_Win_complete(windows[i]);
        } else {
            MPI_Win_wait(windows[i]);
        }
        MPI_Win_free(&windows[i]);
    }
}

SCENARIO(full_table_loses_nothing) {
    // run: window=none
    // expect: error locked-and-exposed at=lock also=post
    expose(TABLE);
    lock_last_and_finish(TABLE);
}

SCENARIO(one_more_is_a_gap) {
    // run: window=none incomplete
    expose(TABLE + 1);
    lock_last_and_finish(TABLE + 1);
}
