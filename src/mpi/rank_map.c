#include "mpi/rank_map.h"

#include "util/hash.h"

#include <stdlib.h>
#include <string.h>

static struct roster evenly_spaced(int first, int stride, int count) {
    uint64_t hash = hash_mix(hash_mix((uint64_t)count, (uint64_t)first), (uint64_t)stride);
    return (struct roster){count, first, stride, NULL, hash};
}

struct roster roster_of_run(int first, int count) {
    return evenly_spaced(first, 1, count);
}

bool roster_make(struct roster *roster, const int *world_ranks, int count) {
    *roster = evenly_spaced(world_ranks[0], count > 1 ? world_ranks[1] - world_ranks[0] : 1, count);
    int even = 1;
    while (even < count && world_ranks[even] - world_ranks[even - 1] == roster->stride)
        even++;
    if (even == count)
        return true;
    roster->list = malloc(sizeof *roster->list + (size_t)count * sizeof *world_ranks);
    if (!roster->list)
        return false;
    atomic_init(&roster->list->users, 1);
    memcpy(roster->list->ranks, world_ranks, (size_t)count * sizeof *world_ranks);
    for (int i = 0; i < count; i++)
        roster->hash = hash_mix(roster->hash, (uint64_t)world_ranks[i]);
    return true;
}

struct roster roster_copy(const struct roster *roster) {
    if (roster->list)
        roster->list->users++;
    return *roster;
}

void roster_release(struct roster *roster) {
    if (roster->list && --roster->list->users == 0)
        free(roster->list);
    roster->list = NULL;
}
