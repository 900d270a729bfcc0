/* The snapshots that one rank has gathered, indexed by rank and by key. The ranks are the nodes of
 * the wait-for graph. */
#pragma once

#include "checker/deadlock/snapshot.h"

struct rank_state {
    struct snapshot *snapshot; /* NULL if the rank is not waiting, or its snapshot has not come */
    const struct fact **facts; /* sorted by key, so the waits come first; NULL ends them */
    size_t fact_count;
    bool is_stuck;
};

struct global_snapshot {
    int ranks;
    struct rank_state *states;
};

bool global_snapshot_init(struct global_snapshot *snapshots, int ranks);
void global_snapshot_destroy(struct global_snapshot *snapshots);

/* Copies the snapshot, unless its rank has one already. */
void global_snapshot_add(struct global_snapshot *snapshots, const struct snapshot *snapshot);

/* NULL unless the rank has a snapshot. */
static inline const struct rank_state *rank_state_of(const struct global_snapshot *snapshots,
                                                     int rank) {
    return rank >= 0 && rank < snapshots->ranks && snapshots->states[rank].snapshot
               ? &snapshots->states[rank]
               : NULL;
}

#define FOR_EACH_STATE(each, snapshots)                                                            \
    for (struct rank_state * (each) = (snapshots)->states;                                         \
         (each) < (snapshots)->states + (snapshots)->ranks; (each)++)                              \
        if ((each)->snapshot)

/* The first fact whose key is not less than this one. */
const struct fact *const *rank_state_seek(const struct rank_state *state, enum fact_kind kind,
                                          uint64_t subject, int peer);

/* The fact's body, or NULL. */
const void *rank_state_find(const struct rank_state *state, enum fact_kind kind, uint64_t subject,
                            int peer);

static inline const struct window_fact *window_fact_of(const struct rank_state *state,
                                                       uint64_t id) {
    return state ? rank_state_find(state, FACT_WINDOW, id, 0) : NULL;
}

/* What `state` knows of its starts and posts towards `peer`, or NULL. */
static inline const struct pair_fact *pair_fact_of(const struct rank_state *state, uint64_t window,
                                                   const struct rank_state *peer) {
    return rank_state_find(state, FACT_PAIR, window, peer->snapshot->rank);
}

/* NULL past the last. */
static inline const struct wait_fact *rank_state_wait(const struct rank_state *state,
                                                      size_t index) {
    return index < state->fact_count && state->facts[index]->kind == FACT_WAIT
               ? fact_body(state->facts[index])
               : NULL;
}

/* The facts of one kind about the window `id`, or about any if that is 0. */
#define FOR_EACH_FACT(each, state, wanted, id)                                                     \
    for (const struct fact *const *at = rank_state_seek(state, wanted, id, ANY_PEER),              \
                                  *(each) = *at;                                                   \
         (each) && (each)->kind == (wanted) && (!(id) || (each)->subject == (id)); (each) = *++at)

#define FOR_EACH_WAIT(wait, state)                                                                 \
    for (size_t wait##_index = 0; rank_state_wait(state, wait##_index); wait##_index++)            \
        for (const struct wait_fact *(wait) = rank_state_wait(state, wait##_index); (wait);        \
             (wait) = NULL)
