/* The snapshots that one rank has gathered, indexed for questions. */
#pragma once

#include "checker/deadlock/snapshot.h"

struct state {
    struct snapshot *snapshot; /* NULL if the rank is not waiting, or is out of sight */
    const struct fact **facts; /* sorted by key, so its waits come first */
    size_t fact_count;
    bool is_stuck;
};

struct global_snapshot {
    int ranks;
    struct state *rank_states;
};

bool global_snapshot_init(struct global_snapshot *global, int ranks);
void global_snapshot_destroy(struct global_snapshot *global);

/* Copies it, unless that rank has one already. */
void global_snapshot_add(struct global_snapshot *global, const struct snapshot *snapshot);

/* NULL unless the rank has a snapshot. */
static inline const struct state *global_rank_state(const struct global_snapshot *global,
                                                    int rank) {
    return rank >= 0 && rank < global->ranks && global->rank_states[rank].snapshot
               ? &global->rank_states[rank]
               : NULL;
}

/* The place of the first fact whose key is not less than this one. */
size_t rank_state_seek(const struct state *state, enum fact_kind kind, uint64_t subject, int peer);

/* The fact's body, or NULL. */
const void *rank_state_find(const struct state *state, enum fact_kind kind, uint64_t subject,
                            int peer);

/* NULL past the last. */
static inline const struct wait_fact *rank_state_wait(const struct state *state, size_t index) {
    return index < state->fact_count && state->facts[index]->kind == FACT_WAIT
               ? fact_body(state->facts[index])
               : NULL;
}

#define FOR_EACH_WAIT(wait, state)                                                                 \
    for (size_t wait##_index = 0; rank_state_wait(state, wait##_index); wait##_index++)            \
        for (const struct wait_fact *(wait) = rank_state_wait(state, wait##_index); (wait);        \
             (wait) = NULL)
