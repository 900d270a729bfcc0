#include "transport/host.h"

#include "util/arithmetic.h"

#include <stdlib.h>

struct host host;

int host_seat_of(int world_rank) {
    if (host.is_whole_job)
        return (unsigned)world_rank < (unsigned)host.seats ? world_rank : -1;
    const int *found =
        bsearch(&world_rank, host.ranks, (size_t)host.seats, sizeof world_rank, compare_ranks);
    return found ? (int)(found - host.ranks) : -1;
}

bool host_seats_all(const struct roster *roster) {
    for (int rank = 0; rank < roster->count && !host.is_whole_job; rank++)
        if (host_seat_of(roster_at(roster, rank)) < 0)
            return false;
    return true;
}
