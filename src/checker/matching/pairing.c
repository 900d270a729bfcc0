#include "checker/matching/pairing.h"

#include "checker/matching/exposure_slots.h"
#include "checker/matching/mismatches.h"

static void set_latest(struct sync_state *sync, enum side side, struct callsite call,
                       const struct members *members) {
    struct group_call *latest = &sync->latest[side];
    latest->site = call;
    latest->group.count = members->count;
    for (int i = 0; i < members->count && i < GROUP_SHOWN; i++)
        latest->group.ranks[i] = rank_map_at(&sync->rank_map, members->ranks[i]);
}

static COLD void tell(const struct sync_state *sync, const struct partner *partner, enum side side,
                      enum message_topic topic, bool is_early) {
    sync_state_tell(sync, partner->rank,
                    (struct matching_message){.topic = (uint8_t)topic,
                                              .side = (uint8_t)side,
                                              .is_early = is_early,
                                              .call = pairing_remote_call(sync, partner, side)});
}

/* `side` is ours. If our call is not the latest, that one's site has to stand for it. */
static void compare(const struct sync_state *sync, const struct partner *partner, enum side side,
                    const struct matching_message *message, bool came_first) {
    const struct pairing *pairing = &partner->sides[side];
    const struct remote_call *theirs = &message->call;
    uint64_t age = pairing->calls - theirs->number;
    if (age >= NOCHECKS_REMEMBERED)
        return;
    bool nocheck = pairing->nochecks >> age & 1;
    bool is_early = side == SIDE_POST && nocheck && (came_first || message->is_early);
    if (nocheck == theirs->nocheck && !is_early)
        return;
    struct remote_call ours = pairing_remote_call(sync, partner, side);
    ours.number = theirs->number;
    ours.nocheck = nocheck;
    if (nocheck != theirs->nocheck)
        report_one_sided_nocheck(window_label_of(sync), &ours, theirs);
    else
        report_early_start(window_label_of(sync), theirs, &ours);
}

static COLD void compare_kept(const struct sync_state *sync, struct partner *partner,
                              enum side side) {
    struct pairing *pairing = &partner->sides[side];
    for (struct matching_message message; kept_take(&pairing->ahead, pairing->calls, &message);)
        compare(sync, partner, side, &message, true);
}

/* Returns whether NOCHECK has come or gone. */
INLINE bool count(struct sync_state *sync, struct partner *partner, enum side side, bool nocheck) {
    struct pairing *pairing = &partner->sides[side];
    bool changed = (pairing->nochecks & 1) != nocheck;
    pairing->calls++;
    pairing->nochecks = pairing->nochecks << 1 | nocheck;
    pairing->is_open = true;
    pairing->latest = sync->latest[side];
    if (UNLIKELY(pairing->ahead))
        compare_kept(sync, partner, side);
    return changed;
}

enum readiness { TARGET_READY, TARGET_NOT_READY, TARGET_OUT_OF_SIGHT };

/* The target must be exposed, to us, in an epoch that no earlier start of ours has used. */
static enum readiness look_at_target(const struct sync_state *sync, struct partner *partner) {
    const int node_rank = partner->node_rank;
    const struct exposure_slot *slot = node_rank < 0 ? NULL : exposure_find(node_rank, sync->id);
    /* A message for each start would cost what the assertion is there to save. */
    if (!slot && (node_rank < 0 || exposure_table(node_rank)->lacks_slots))
        return start_is_sampled(partner->sides[SIDE_START].calls) ? TARGET_OUT_OF_SIGHT
                                                                  : TARGET_READY;
    uint64_t serial = exposure_serial(slot, sync->id);
    if (serial % 2 == 0 || serial == partner->exposure_when_started ||
        !(load_relaxed(slot->named) >> (unsigned)sync->rank % 64 & 1))
        return TARGET_NOT_READY;
    partner->exposure_when_started = serial;
    return TARGET_READY;
}

void pair_start(struct sync_state *sync, struct callsite call, const struct members *targets,
                bool nocheck) {
    if (targets->count > 0)
        set_latest(sync, SIDE_START, call, targets);
    for (int i = 0; i < targets->count; i++) {
        struct partner *partner = partner_of(sync, targets->ranks[i]);
        if (UNLIKELY(!partner))
            continue;
        bool changed = count(sync, partner, SIDE_START, nocheck);
        enum readiness readiness = nocheck ? look_at_target(sync, partner) : TARGET_READY;
        if (UNLIKELY(changed || readiness != TARGET_READY))
            tell(sync, partner, SIDE_START, MESSAGE_ASSERTION, readiness == TARGET_NOT_READY);
    }
}

void unpair_start(struct sync_state *sync, const struct members *targets) {
    for (int i = 0; i < targets->count; i++) {
        struct partner *partner = partner_of(sync, targets->ranks[i]);
        struct pairing *pairing = partner ? &partner->sides[SIDE_START] : NULL;
        if (pairing && pairing->is_open) {
            pairing->calls--;
            pairing->nochecks >>= 1;
            pairing->is_open = false;
        }
    }
}

static COLD void note_new_group(struct sync_state *sync, const struct group_call *earlier) {
    struct remote_call post = group_remote_call(&sync->latest[SIDE_POST], 0);
    struct remote_call before = group_remote_call(earlier, 0);
    note_overlap(window_label_of(sync), &post, &before);
    sync->has_noted_overlap = true;
}

void pair_post(struct sync_state *sync, struct callsite call, const struct members *origins,
               bool nocheck, uint64_t collectives) {
    if (origins->count == 0)
        return;
    struct group_call earlier = sync->latest[SIDE_POST];
    bool has_new_origin = false;
    set_latest(sync, SIDE_POST, call, origins);
    sync->posts++;
    for (int i = 0; i < origins->count; i++) {
        struct partner *partner = partner_of(sync, origins->ranks[i]);
        if (UNLIKELY(!partner))
            continue;
        has_new_origin |= partner->last_post + 1 != sync->posts && partner->rank != sync->rank;
        partner->last_post = sync->posts;
        if (UNLIKELY(count(sync, partner, SIDE_POST, nocheck)))
            tell(sync, partner, SIDE_POST, MESSAGE_ASSERTION, false);
    }
    if (has_new_origin && !sync->has_noted_overlap && collectives == sync->collectives_at_post)
        note_new_group(sync, &earlier);
    sync->collectives_at_post = collectives;
}

void end_pairing(struct sync_state *sync, enum side side, const struct members *members) {
    for (struct partner *each = members ? NULL : sync->first_partner; each; each = each->next)
        each->sides[side].is_open = false;
    for (int i = 0; members && i < members->count; i++) {
        struct partner *partner = partner_of(sync, members->ranks[i]);
        if (LIKELY(partner))
            partner->sides[side].is_open = false;
    }
}

/* Only the side that is short reports, so that each fault is told once. */
static void compare_final_counts(struct sync_state *sync, const struct partner *partner,
                                 const struct matching_message *message) {
    enum side side = opposite(message->side);
    uint64_t calls = partner->sides[side].calls;
    sync->final_counts_due -= calls > 0;
    if (calls >= message->call.number || sync_states_are_damaged)
        return;
    struct remote_call ours = pairing_remote_call(sync, partner, side);
    struct portable_site ending = own_site(sync->closed);
    report_unmatched(window_label_of(sync), message->side, &message->call, &ours, &ending);
}

void close_pairings(struct sync_state *sync, struct callsite call) {
    if (sync->closed.address)
        return;
    sync->closed = call;
    for (struct partner *partner = sync->first_partner; partner; partner = partner->next) {
        for (enum side side = 0; side < SIDES; side++) {
            if (partner->sides[side].calls > 0) {
                tell(sync, partner, side, MESSAGE_FINAL_COUNT, false);
                sync->final_counts_due++;
            }
            for (struct matching_message kept;
                 kept_take(&partner->sides[side].final_count, UINT64_MAX, &kept);)
                compare_final_counts(sync, partner, &kept);
        }
    }
}

void read_assertion(struct sync_state *sync, const struct matching_message *message) {
    struct partner *partner = partner_of(sync, message->sender);
    enum side side = opposite(message->side);
    if (partner && partner->sides[side].calls < message->call.number)
        kept_add(&partner->sides[side].ahead, message);
    else if (partner)
        compare(sync, partner, side, message, false);
}

void read_final_count(struct sync_state *sync, const struct matching_message *message) {
    struct partner *partner = sync ? partner_of(sync, message->sender) : NULL;
    if (partner && sync->closed.address) {
        compare_final_counts(sync, partner, message);
        sync_state_drop_if_settled(sync);
    } else if (partner) {
        kept_add(&partner->sides[opposite(message->side)].final_count, message);
    } else if (!sync_states_are_damaged) {
        struct remote_call no_call = {.site.rank = host.ranks[host.own_node_rank]};
        report_unmatched(window_label_of(NULL), message->side, &message->call, &no_call,
                         &no_call.site);
    }
}
