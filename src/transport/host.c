#include "transport/host.h"

#include "util/arithmetic.h"

#include <stdlib.h>

struct host host;

int node_rank_of(int world_rank) {
    if (host.is_whole_job)
        return (unsigned)world_rank < (unsigned)host.node_size ? world_rank : -1;
    const int *found =
        bsearch(&world_rank, host.ranks, (size_t)host.node_size, sizeof world_rank, compare_ranks);
    return found ? (int)(found - host.ranks) : -1;
}

bool host_has_all(const struct rank_map *rank_map) {
    for (int rank = 0; rank < rank_map->count && !host.is_whole_job; rank++)
        if (node_rank_of(rank_map_at(rank_map, rank)) < 0)
            return false;
    return true;
}
