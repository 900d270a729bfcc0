#include "state/groups.h"

#include "mpi/job.h"

#include <stdlib.h>

_Atomic uint64_t group_generation = 1;

int *group_ranks_in(MPI_Group from, MPI_Group to, int *count) {
    if (library.Group_size(from, count) != MPI_SUCCESS)
        return NULL;
    int *own = calloc((size_t)*count + 1, sizeof *own);
    int *ranks = calloc((size_t)*count + 1, sizeof *ranks);
    if (!own || !ranks)
        job_out_of_memory();
    for (int i = 0; i < *count; i++)
        own[i] = i;
    bool translated = library.Group_translate_ranks(from, *count, own, to, ranks) == MPI_SUCCESS;
    free(own);
    if (translated)
        return ranks;
    free(ranks);
    return NULL;
}

static struct translation outsider_of(MPI_Group group, int member) {
    MPI_Group world;
    int world_rank = MPI_UNDEFINED;
    library.Comm_group(MPI_COMM_WORLD, &world);
    library.Group_translate_ranks(group, 1, &member, world, &world_rank);
    library.Group_free(&world);
    return (struct translation){
        .outcome = GROUP_HAS_OUTSIDER, .outsider = member, .outsider_world_rank = world_rank};
}

struct translation group_translate(struct group_cache *cache, MPI_Group group, MPI_Win win) {
    if (group == MPI_GROUP_NULL || !group)
        return (struct translation){.outcome = GROUP_IS_NULL};
    uint64_t generation = load_relaxed(group_generation);
    MPI_Group window_group;
    if (library.Win_get_group(win, &window_group) != MPI_SUCCESS)
        return (struct translation){.outcome = GROUP_UNKNOWN};
    int count = 0;
    int *ranks = group_ranks_in(group, window_group, &count);
    library.Group_free(&window_group);
    if (!ranks)
        return (struct translation){.outcome = GROUP_UNKNOWN};
    for (int i = 0; i < count; i++) {
        if (ranks[i] == MPI_UNDEFINED) {
            free(ranks);
            return outsider_of(group, i);
        }
    }
    struct cached_group *entry = &cache->entries[cache->next_victim++ % CACHED_GROUPS];
    if (!members_assign(&entry->members, ranks, count))
        job_out_of_memory();
    entry->group = (uintptr_t)group;
    entry->generation = generation;
    return (struct translation){.outcome = GROUP_TRANSLATED, .members = &entry->members};
}
