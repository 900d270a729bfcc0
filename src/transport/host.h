/* The ranks that share memory with this one. Each has a seat, from 0 in the order of their ranks.
 */
#pragma once

#include "mpi/rank_map.h"

INTERNAL struct host {
    int node_size;
    int own_node_rank;
    const int *ranks; /* of MPI_COMM_WORLD, for each seat */
    bool is_whole_job;
} host;

/* Negative for a rank on another host. */
int node_rank_of(int world_rank);

bool host_has_all(const struct rank_map *rank_map);
