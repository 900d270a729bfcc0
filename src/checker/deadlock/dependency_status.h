/* The edges of the wait-for graph: whether a peer has done what a waiting thread needs of it, by
 * what the snapshots of both say. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

enum dependency_status {
    STATUS_UNKNOWN, /* or done, with data that may still be on its way */
    STATUS_DONE,
    STATUS_MAY_OWE, /* not done; the standard lets the call wait for it, or go on */
    STATUS_OWES,    /* not done, and the call cannot end before it is */
};

/* One dependency of one waiting thread, which may lead to several peers. */
struct claim {
    const struct global_snapshot *global;
    const struct state *state;
    const struct wait_fact *wait;
    const struct wait_dependency *dependency;
};

/* The ranks that an edge leads to. There are none if they are not known. */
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

static inline bool targets_meet(int one, int other) {
    return one == other || one == ANY_PEER || other == ANY_PEER;
}

/* The peer's lock that stands most in the way of a DEPENDENCY_LOCK, or NULL. */
const struct fact *obstacle_of(const struct claim *claim, const struct state *peer);

/* The peer's dependency of that kind on that subject, and the wait that has it; or NULL. */
const struct wait_dependency *dependency_of(const struct state *peer, enum dependency_kind kind,
                                            uint64_t subject, const struct wait_fact **wait);

static inline bool is_pairing(const struct wait_dependency *dependency) {
    return dependency->kind == DEPENDENCY_POST || dependency->kind == DEPENDENCY_COMPLETE;
}

/* The waiting rank's side of a pairing. */
static inline enum side side_of(const struct wait_dependency *dependency) {
    return dependency->kind == DEPENDENCY_POST ? SIDE_START : SIDE_POST;
}

/* For a pairing: whether the pair disagreed on NOCHECK in that epoch. */
bool nocheck_differs(const struct claim *claim, const struct state *peer);

/* For a collective call on a window: the peer's call of that number, or -1 if not known. */
int collective_of(const struct claim *claim, const struct state *peer);
