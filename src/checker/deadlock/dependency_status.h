/* The edges of the wait-for graph: whether a peer has done what a waiting thread needs of it, by
 * what the snapshots of both say. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

enum dependency_status {
    STATUS_UNKNOWN, /* or done, with data that may still be on its way */
    STATUS_DONE,
    STATUS_MAY_BLOCK, /* not done; the standard lets the call wait for it, or go on */
    STATUS_BLOCKS,    /* not done, and the call cannot end before it is */
};

/* One dependency of one waiting thread, which may lead to several peers. */
struct wait_edge {
    const struct global_snapshot *snapshots;
    const struct rank_state *waiter;
    const struct wait_fact *wait;
    const struct wait_dependency *dependency;
};

/* The ranks that an edge leads to. There are none if they are not known. */
struct peer_set {
    const struct rank_map_fact *rank_map;
    int first;
    int count;
};

struct peer_set peers_of(const struct wait_edge *edge);

static inline int peer_at(const struct peer_set *peers, int index) {
    return peers->rank_map ? rank_map_fact_at(peers->rank_map, index) : peers->first + index;
}

enum dependency_status status_of(const struct wait_edge *edge, const struct rank_state *peer);

static inline bool targets_overlap(int one, int other) {
    return one == other || one == ANY_PEER || other == ANY_PEER;
}

/* The peer's lock that stands most in the way of a DEPENDENCY_LOCK, or NULL. */
const struct fact *conflicting_lock(const struct wait_edge *edge, const struct rank_state *peer);

/* The MPI_Finalize that the peer waits in, or NULL. */
const struct portable_site *finalize_call_of(const struct rank_state *peer);

static inline bool is_pairing(const struct wait_dependency *dependency) {
    return dependency->kind == DEPENDENCY_POST || dependency->kind == DEPENDENCY_COMPLETE;
}

/* The waiting rank's side of a pairing. */
static inline enum side side_of(const struct wait_dependency *dependency) {
    return dependency->kind == DEPENDENCY_POST ? SIDE_START : SIDE_POST;
}

/* For a pairing: whether the pair disagreed on NOCHECK in that epoch. */
bool nocheck_differs(const struct wait_edge *edge, const struct rank_state *peer);

/* For a collective call on a window: the peer's call of that number, or -1 if not known. */
int collective_of(const struct wait_edge *edge, const struct rank_state *peer);
