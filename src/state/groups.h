/* Translates the program's groups into ranks of a window, once for each group. */
#pragma once

#include "mpi/library.h"
#include "state/members.h"

#include <stdatomic.h>

struct translation {
    enum { GROUP_TRANSLATED, GROUP_IS_NULL, GROUP_HAS_OUTSIDER, GROUP_UNKNOWN } outcome;
    const struct members *members;
    int outsider;            /* its rank in the group */
    int outsider_world_rank; /* negative if it belongs to another job */
};

/* Grows whenever a group is freed, since its handle may come back as another group. */
INTERNAL _Atomic uint64_t group_generation;

/* NULL if the group has to be translated. */
INLINE const struct members *group_cache_find(const struct group_cache *cache, MPI_Group group) {
    uint64_t generation = load_relaxed(group_generation);
    for (int i = 0; i < CACHED_GROUPS; i++)
        if (cache->entries[i].group == (uintptr_t)group &&
            cache->entries[i].generation == generation)
            return &cache->entries[i].members;
    return NULL;
}

struct translation group_translate(struct group_cache *cache, MPI_Group group, MPI_Win win);

/* The ranks in `to` of the members of `from`, from malloc. NULL for a bad group. */
int *group_ranks_in(MPI_Group from, MPI_Group to, int *count);
