/* Whether a peer has done what one errand needs of it, by what both snapshots say. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

enum dependency_status {
    STATUS_UNKNOWN, /* or done, with data that may still be on its way */
    STATUS_DONE,
    STATUS_MAY_OWE, /* not done; the standard lets the call wait for it, or go on */
    STATUS_OWES,    /* not done, and the call cannot end before it is */
};

/* One errand of one waiting thread. */
struct claim {
    const struct global_snapshot *global;
    const struct state *state;
    const struct wait_fact *wait;
    const struct wait_dependency *dependency;
};

/* The ranks that have a part in it: how many, and each one. None if that is not known. */
struct audience {
    const struct rank_map_fact *rank_map;
    int first;
    int count;
};

struct audience audience_of(const struct claim *claim);

static inline int audience_at(const struct audience *audience, int index) {
    return audience->rank_map ? rank_map_fact_at(audience->rank_map, index)
                              : audience->first + index;
}

enum dependency_status status_of(const struct claim *claim, const struct state *peer);

/* The peer's lock that stands most in the way of a lock errand, or NULL. */
const struct fact *obstacle_of(const struct claim *claim, const struct state *peer);

/* The peer's errand of that kind on that subject, and the wait that has it; or NULL. */
const struct wait_dependency *dependency_of(const struct state *peer, enum dependency_kind kind,
                                            uint64_t subject, const struct wait_fact **wait);

/* For a post or complete errand: whether the pair disagreed on NOCHECK in that epoch. */
bool nocheck_differs(const struct claim *claim, const struct state *peer);

/* For a meeting errand: the peer's call of that number, or -1 if it is forgotten or not made. */
int collective_of(const struct claim *claim, const struct state *peer);
