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

/* Most are evenly spaced, and take no memory for each member. */
struct roster {
    int count;
    int first;
    int stride;
    struct rank_list *list; /* NULL if they are */
    uint64_t hash;
};

INLINE int roster_at(const struct roster *roster, int rank) {
    return UNLIKELY(roster->list) ? roster->list->ranks[rank]
                                  : roster->first + rank * roster->stride;
}

/* False if there is no memory. */
bool roster_make(struct roster *roster, const int *world_ranks, int count);

struct roster roster_of_run(int first, int count);

/* Each copy is released by itself. */
struct roster roster_copy(const struct roster *roster);
void roster_release(struct roster *roster);
