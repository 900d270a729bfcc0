/* The ranks that share memory with this one. Their node ranks count from 0, in rank order. */
#pragma once

#include "mpi/rank_map.h"

INTERNAL struct host {
    int node_size;
    int own_node_rank;
    const int *ranks; /* of MPI_COMM_WORLD, by node rank */
    bool is_whole_job;
} host;

/* Negative for a rank on another host. */
int node_rank_of(int world_rank);

bool host_has_all(const struct rank_map *rank_map);
