#include "checker/matching/sync_state.h"

#include "report/coverage.h"
#include "transport/control_channel.h"

#include <stdlib.h>
#include <utlist.h>

enum { RETIRED_KEPT = 32, MOST_KEPT = 64 };

struct biased_lock sync_states_lock;
struct sync_state *sync_states;
bool sync_states_are_damaged;
int matching_message_kind;

static struct sync_state *retired[RETIRED_KEPT];
static unsigned retirements;
/* Never dropped: a late message would be read against a count that began anew. */
static struct collective_sequence *sequences;

static void *give_up(void) {
    sync_states_are_damaged = true;
    coverage_gap("there was no memory to compare a window's epochs with other ranks'");
    return NULL;
}

void kept_add(struct kept_message **list, const struct matching_message *message) {
    struct kept_message *kept = NULL;
    int count = 0;
    LL_COUNT(*list, kept, count);
    if (count < MOST_KEPT && (kept = malloc(sizeof *kept))) {
        kept->message = *message;
        LL_APPEND(*list, kept);
    }
}

bool kept_take(struct kept_message **list, uint64_t number, struct matching_message *message) {
    struct kept_message *kept = *list;
    while (kept && kept->message.call.number > number)
        kept = kept->next;
    if (!kept)
        return false;
    *message = kept->message;
    LL_DELETE(*list, kept);
    free(kept);
    return true;
}

static void kept_clear(struct kept_message **list) {
    for (struct matching_message dropped; kept_take(list, UINT64_MAX, &dropped);)
        continue;
}

static void destroy(struct sync_state *sync) {
    for (struct partner *partner = sync->first_partner, *next = NULL; partner; partner = next) {
        next = partner->next;
        for (int side = 0; side < SIDES; side++) {
            kept_clear(&partner->sides[side].ahead);
            kept_clear(&partner->sides[side].final_count);
        }
        free(partner);
    }
    if (sync->sequence && !sync->sequence->id) {
        kept_clear(&sync->sequence->ahead);
        free(sync->sequence);
    }
    rank_map_release(&sync->rank_map);
    sparse_destroy(&sync->partners, NULL);
    free(sync);
}

struct collective_sequence *sequence_of(uint64_t rank_map_hash) {
    struct collective_sequence *sequence = NULL;
    HASH_FIND(hh, sequences, &rank_map_hash, sizeof rank_map_hash, sequence);
    if (sequence || !(sequence = calloc(1, sizeof *sequence)))
        return sequence;
    sequence->id = rank_map_hash;
    HASH_ADD(hh, sequences, id, sizeof sequence->id, sequence);
    if (HASH_WAS_ADDED(sequence))
        return sequence;
    free(sequence);
    return NULL;
}

struct sync_state *sync_state_open(uint64_t id, const struct rank_map *rank_map, int rank,
                                   bool own_sequence) {
    struct sync_state *sync = calloc(1, sizeof *sync);
    if (!sync)
        return give_up();
    sync->id = id;
    sync->rank_map = rank_map_copy(rank_map);
    sync->rank = rank;
    sync->spans_hosts = !host_has_all(rank_map);
    sync->sequence = own_sequence ? calloc(1, sizeof *sync->sequence) : sequence_of(rank_map->hash);
    if (sync->sequence)
        HASH_ADD(hh, sync_states, id, sizeof id, sync);
    if (sync->sequence && HASH_WAS_ADDED(sync))
        return sync;
    destroy(sync);
    return give_up();
}

struct sync_state *sync_state_find(uint64_t id) {
    struct sync_state *sync = NULL;
    HASH_FIND(hh, sync_states, &id, sizeof id, sync);
    return sync;
}

void sync_state_drop_if_settled(struct sync_state *sync) {
    if (!sync->has_expired || sync->final_counts_due > 0)
        return;
    HASH_DEL(sync_states, sync);
    destroy(sync);
}

void sync_state_retire(struct sync_state *sync) {
    sync->window = NULL;
    struct sync_state **place = &retired[retirements++ % RETIRED_KEPT];
    if (*place) {
        (*place)->has_expired = true;
        sync_state_drop_if_settled(*place);
    }
    *place = sync;
}

struct partner *partner_make(struct sync_state *sync, int rank) {
    struct partner *partner = calloc(1, sizeof *partner);
    if (!partner || !sparse_set(&sync->partners, (unsigned)rank, (uintptr_t)partner)) {
        free(partner);
        return give_up();
    }
    partner->rank = rank;
    partner->world_rank = rank_map_at(&sync->rank_map, rank);
    partner->node_rank = node_rank_of(partner->world_rank);
    partner->next = sync->first_partner;
    return sync->first_partner = partner;
}

void sync_state_tell(const struct sync_state *sync, int rank, struct matching_message message) {
    _Static_assert(sizeof message <= LARGEST_CONTROL_PAYLOAD, "it has to fit");
    message.window = sync->id;
    message.sender = sync->rank;
    control_channel_enqueue(rank_map_at(&sync->rank_map, rank), matching_message_kind, &message,
                            sizeof message, message.call.site.stack);
}

struct remote_call group_remote_call(const struct group_call *call, uint64_t number) {
    return (struct remote_call){number, own_site(call->site), .group = call->group};
}

struct remote_call pairing_remote_call(const struct sync_state *sync, const struct partner *partner,
                                       enum side side) {
    const struct pairing *pairing = &partner->sides[side];
    struct remote_call remote_call =
        group_remote_call(pairing->calls ? &pairing->latest : &sync->latest[side], pairing->calls);
    remote_call.nocheck = pairing->nochecks & 1;
    return remote_call;
}
