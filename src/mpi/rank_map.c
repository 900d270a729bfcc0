#include "mpi/rank_map.h"

#include "util/hash.h"

#include <stdlib.h>
#include <string.h>

static struct rank_map evenly_spaced(int first, int stride, int count) {
    uint64_t hash = hash_mix(hash_mix((uint64_t)count, (uint64_t)first), (uint64_t)stride);
    return (struct rank_map){count, first, stride, NULL, hash};
}

struct rank_map rank_map_of_run(int first, int count) {
    return evenly_spaced(first, 1, count);
}

bool rank_map_make(struct rank_map *rank_map, const int *world_ranks, int count) {
    *rank_map =
        evenly_spaced(world_ranks[0], count > 1 ? world_ranks[1] - world_ranks[0] : 1, count);
    int even = 1;
    while (even < count && world_ranks[even] - world_ranks[even - 1] == rank_map->stride)
        even++;
    if (even == count)
        return true;
    rank_map->list = malloc(sizeof *rank_map->list + (size_t)count * sizeof *world_ranks);
    if (!rank_map->list)
        return false;
    atomic_init(&rank_map->list->users, 1);
    memcpy(rank_map->list->ranks, world_ranks, (size_t)count * sizeof *world_ranks);
    for (int i = 0; i < count; i++)
        rank_map->hash = hash_mix(rank_map->hash, (uint64_t)world_ranks[i]);
    return true;
}

struct rank_map rank_map_copy(const struct rank_map *rank_map) {
    if (rank_map->list)
        rank_map->list->users++;
    return *rank_map;
}

void rank_map_release(struct rank_map *rank_map) {
    if (rank_map->list && --rank_map->list->users == 0)
        free(rank_map->list);
    rank_map->list = NULL;
}
