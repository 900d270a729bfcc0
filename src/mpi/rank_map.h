/* The members of a communicator or window, as ranks of MPI_COMM_WORLD. */
#pragma once

#include "util/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct rank_list {
    _Atomic int users;
    int ranks[];
};

/* Most groups are evenly spaced, and then take no memory for each member. */
struct rank_map {
    int count;
    int first;
    int stride;
    struct rank_list *list; /* NULL if they are evenly spaced */
    uint64_t hash;
};

INLINE int rank_map_at(const struct rank_map *rank_map, int rank) {
    return UNLIKELY(rank_map->list) ? rank_map->list->ranks[rank]
                                    : rank_map->first + rank * rank_map->stride;
}

/* False if there is no memory. */
bool rank_map_make(struct rank_map *rank_map, const int *world_ranks, int count);

struct rank_map rank_map_of_run(int first, int count);

/* Each copy is released by itself. */
struct rank_map rank_map_copy(const struct rank_map *rank_map);
void rank_map_release(struct rank_map *rank_map);
