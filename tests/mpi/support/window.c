#include "support/scenario.h"

#include <string.h>

int rank, ranks, peer;
MPI_Win win = MPI_WIN_NULL;
long *cells;
const long one = 1;

void open_window(const char *kind) {
    static _Alignas(64) long own_memory[CELLS]; /* so that it needs no workaround */
    const MPI_Aint size = sizeof own_memory;
    const int unit = sizeof(long);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    CHECK(ranks <= MAX_RANKS);
    peer = (rank + 1) % ranks;
    if (strcmp(kind, "none") == 0)
        return;
    if (strcmp(kind, "create") == 0) {
        cells = own_memory;
        MPI_Win_create(cells, size, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    } else if (strcmp(kind, "shared") == 0) {
        // site: shared_window
        MPI_Win_allocate_shared(size, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    } else {
        CHECK(strcmp(kind, "allocate") == 0);
        // site: allocated_window
        MPI_Win_allocate(size, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    }
    clear_cells();
}

void clear_cells(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    memset(cells, 0, CELLS * sizeof *cells);
    MPI_Barrier(MPI_COMM_WORLD);
}

long settled(int cell) {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    long value = cells[cell];
    MPI_Win_unlock(rank, win);
    MPI_Barrier(MPI_COMM_WORLD);
    return value;
}

MPI_Group everyone(void) {
    MPI_Group group;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    return group;
}

MPI_Group group_of(int world_rank) {
    MPI_Group group;
    MPI_Group_incl(everyone(), 1, &world_rank, &group);
    return group;
}
