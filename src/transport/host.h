/* The ranks that share memory with this one. Each has a seat, from 0 in the order of their ranks.
 */
#pragma once

#include "mpi/rank_map.h"

INTERNAL struct host {
    int seats;
    int own_seat;
    const int *ranks; /* of MPI_COMM_WORLD, for each seat */
    bool is_whole_job;
} host;

/* Negative for a rank on another host. */
int host_seat_of(int world_rank);

bool host_seats_all(const struct roster *roster);
