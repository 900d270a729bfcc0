/* Who a communicator's ranks are, also for one that the first layer does not follow. */
#pragma once

#include "checker/races/races.h"

struct route {
    uint64_t channel;      /* the same on both sides of a message; 0 where communicators share it */
    struct rank_map peers; /* of an intercommunicator, its remote group */
    int rank;
    bool is_inter;
    bool is_foreign; /* some member is in another job, or may be in a session */
};

/* It lasts as long as the communicator. NULL for a null handle. */
const struct route *route_of(MPI_Comm comm);
