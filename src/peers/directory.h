/* Reads the regions of ranks on other hosts, which may be busy outside rmaguard.
 *
 * It is a dynamic window of our own, so it works wherever the program's does. */
#pragma once

#include "model/library.h"
#include "model/regions.h"

/* All zeros is a closed one. */
struct directory {
    MPI_Win win;
    MPI_Aint *tables; /* each rank's address */
};

/* Collective. The outcome is the same on all ranks. */
bool directory_open(struct directory *directory, MPI_Comm comm);

/* Collective, unless `only_unlocks`: for a window that the program leaves to MPI_Finalize. */
void directory_close(struct directory *directory, bool only_unlocks);

/* As regions_copy. It waits for the target's library. */
struct region_table *directory_fetch(const struct directory *directory, int target,
                                     uint64_t window);
