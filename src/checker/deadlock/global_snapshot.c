#include "checker/deadlock/global_snapshot.h"

#include "report/symbols/stack_table.h"

#include <stdlib.h>
#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

bool global_snapshot_init(struct global_snapshot *snapshots, int ranks) {
    snapshots->states = calloc((size_t)ranks, sizeof *snapshots->states);
    snapshots->ranks = snapshots->states ? ranks : 0;
    return snapshots->states != NULL;
}

void global_snapshot_destroy(struct global_snapshot *snapshots) {
    for (int rank = 0; rank < snapshots->ranks; rank++) {
        free(snapshots->states[rank].snapshot);
        free(snapshots->states[rank].facts);
    }
    free(snapshots->states);
    *snapshots = (struct global_snapshot){0};
}

static int by_key(const void *one, const void *other) {
    const struct fact *a = *(const struct fact *const *)one;
    const struct fact *b = *(const struct fact *const *)other;
    int order = ORDER(a->kind, b->kind);
    order = order ? order : ORDER(a->subject, b->subject);
    return order ? order : ORDER(a->peer, b->peer);
}

void global_snapshot_add(struct global_snapshot *snapshots, const struct snapshot *snapshot) {
    if (snapshot->rank < 0 || snapshot->rank >= snapshots->ranks ||
        rank_state_of(snapshots, snapshot->rank))
        return;
    size_t most_facts = snapshot->size / sizeof(struct fact);
    struct rank_state state = {.snapshot = malloc(snapshot->size),
                               .facts = calloc(most_facts + 1, sizeof(struct fact *))};
    if (!state.snapshot || !state.facts) {
        free(state.snapshot);
        free(state.facts);
        return;
    }
    memcpy(state.snapshot, snapshot, snapshot->size);
    for (const struct fact *fact = NULL; (fact = snapshot_next(state.snapshot, fact));)
        if (fact->kind == FACT_STACK)
            stack_table_add(fact_body(fact));
        else
            state.facts[state.fact_count++] = fact;
    qsort(state.facts, state.fact_count, sizeof(struct fact *), by_key);
    snapshots->states[snapshot->rank] = state;
}

const struct fact *const *rank_state_seek(const struct rank_state *state, enum fact_kind kind,
                                          uint64_t subject, int peer) {
    const struct fact *key =
        &(struct fact){.subject = subject, .peer = peer, .kind = (uint16_t)kind};
    size_t low = 0;
    for (size_t high = state->fact_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (by_key(&state->facts[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return state->facts + low;
}

const void *rank_state_find(const struct rank_state *state, enum fact_kind kind, uint64_t subject,
                            int peer) {
    const struct fact *fact = *rank_state_seek(state, kind, subject, peer);
    return fact && fact->kind == kind && fact->subject == subject && fact->peer == peer
               ? fact_body(fact)
               : NULL;
}
