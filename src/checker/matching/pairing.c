#include "checker/matching/pairing.h"

#include "checker/matching/mismatches.h"
#include "transport/node_state.h"
#include "transport/outbox.h"

static void set_latest(struct ledger *ledger, enum side side, struct callsite call,
                       const struct members *members) {
    struct group_call *latest = &ledger->latest[side];
    latest->site = call;
    latest->group.count = members->count;
    for (int i = 0; i < members->count && i < GROUP_SHOWN; i++)
        latest->group.ranks[i] = roster_at(&ledger->roster, members->ranks[i]);
}

static COLD void tell(const struct ledger *ledger, const struct partner *partner, enum side side,
                      enum letter_kind kind, bool is_early) {
    outbox_add(partner->world_rank,
               &(struct letter){.kind = (uint8_t)kind,
                                .window = ledger->id,
                                .writer = ledger->rank,
                                .side = (uint8_t)side,
                                .is_early = is_early,
                                .testimony = pairing_testimony(ledger, partner, side)});
}

/* `side` is ours. If our call is not the latest, that one's site has to stand for it. */
static void compare(const struct ledger *ledger, const struct partner *partner, enum side side,
                    const struct letter *letter, bool came_first) {
    const struct pairing *pairing = &partner->sides[side];
    const struct testimony *theirs = &letter->testimony;
    uint64_t age = pairing->calls - theirs->number;
    if (age >= NOCHECKS_REMEMBERED)
        return;
    bool nocheck = pairing->nochecks >> age & 1;
    bool is_early = side == SIDE_POST && nocheck && (came_first || letter->is_early);
    if (nocheck == theirs->nocheck && !is_early)
        return;
    struct window_tag window = tag_of(ledger);
    struct testimony ours = pairing_testimony(ledger, partner, side);
    ours.number = theirs->number;
    ours.nocheck = nocheck;
    if (nocheck != theirs->nocheck)
        report_one_sided_nocheck(&window, &ours, theirs);
    else
        report_early_start(&window, theirs, &ours);
}

static COLD void open_tray(const struct ledger *ledger, struct partner *partner, enum side side) {
    struct pairing *pairing = &partner->sides[side];
    for (struct letter letter; tray_take(&pairing->ahead, pairing->calls, &letter);)
        compare(ledger, partner, side, &letter, true);
}

/* Returns whether NOCHECK has come or gone. */
INLINE bool count(struct ledger *ledger, struct partner *partner, enum side side, bool nocheck) {
    struct pairing *pairing = &partner->sides[side];
    bool changed = (pairing->nochecks & 1) != nocheck;
    pairing->calls++;
    pairing->nochecks = pairing->nochecks << 1 | nocheck;
    pairing->is_open = true;
    pairing->latest = ledger->latest[side];
    if (UNLIKELY(pairing->ahead.first))
        open_tray(ledger, partner, side);
    return changed;
}

enum readiness { TARGET_READY, TARGET_NOT_READY, TARGET_OUT_OF_SIGHT };

/* A letter for each start would cost what the assertion is there to save. */
static enum readiness out_of_sight(const struct partner *partner) {
    return is_sampled(partner->sides[SIDE_START].calls) ? TARGET_OUT_OF_SIGHT : TARGET_READY;
}

/* The target must be exposed, to us, in an epoch that no earlier start of ours has used. */
static enum readiness look_at_target(const struct ledger *ledger, struct partner *partner) {
    if (partner->seat < 0)
        return out_of_sight(partner);
    const struct exposure_slot *slot = exposure_find(partner->seat, ledger->id);
    if (!slot && board->seats[partner->seat].lacks_slots)
        return out_of_sight(partner);
    uint64_t serial = exposure_serial(slot, ledger->id);
    if (serial % 2 == 0 || serial == partner->exposure_when_started ||
        !(PEEK(slot->named) >> (unsigned)ledger->rank % 64 & 1))
        return TARGET_NOT_READY;
    partner->exposure_when_started = serial;
    return TARGET_READY;
}

void pair_start(struct ledger *ledger, struct callsite call, const struct members *targets,
                bool nocheck) {
    if (targets->count > 0)
        set_latest(ledger, SIDE_START, call, targets);
    for (int i = 0; i < targets->count; i++) {
        struct partner *partner = partner_of(ledger, targets->ranks[i]);
        if (UNLIKELY(!partner))
            continue;
        bool changed = count(ledger, partner, SIDE_START, nocheck);
        enum readiness readiness = nocheck ? look_at_target(ledger, partner) : TARGET_READY;
        if (UNLIKELY(changed || readiness != TARGET_READY))
            tell(ledger, partner, SIDE_START, LETTER_ASSERTION, readiness == TARGET_NOT_READY);
    }
}

void unpair_start(struct ledger *ledger, const struct members *targets) {
    for (int i = 0; i < targets->count; i++) {
        struct partner *partner = partner_of(ledger, targets->ranks[i]);
        struct pairing *pairing = partner ? &partner->sides[SIDE_START] : NULL;
        if (pairing && pairing->is_open) {
            pairing->calls--;
            pairing->nochecks >>= 1;
            pairing->is_open = false;
        }
    }
}

static COLD void note_new_group(struct ledger *ledger, const struct group_call *earlier) {
    struct window_tag window = tag_of(ledger);
    struct testimony post = ledger_testimony(ledger, &ledger->latest[SIDE_POST], 0);
    struct testimony before = ledger_testimony(ledger, earlier, 0);
    note_overlap(&window, &post, &before);
    ledger->has_noted_overlap = true;
}

void pair_post(struct ledger *ledger, struct callsite call, const struct members *origins,
               bool nocheck, uint64_t meetings) {
    if (origins->count == 0)
        return;
    struct group_call earlier = ledger->latest[SIDE_POST];
    bool has_newcomer = false;
    set_latest(ledger, SIDE_POST, call, origins);
    ledger->posts++;
    for (int i = 0; i < origins->count; i++) {
        struct partner *partner = partner_of(ledger, origins->ranks[i]);
        if (UNLIKELY(!partner))
            continue;
        has_newcomer |= partner->last_post + 1 != ledger->posts && partner->rank != ledger->rank;
        partner->last_post = ledger->posts;
        if (UNLIKELY(count(ledger, partner, SIDE_POST, nocheck)))
            tell(ledger, partner, SIDE_POST, LETTER_ASSERTION, false);
    }
    if (has_newcomer && !ledger->has_noted_overlap && meetings == ledger->meetings_at_post)
        note_new_group(ledger, &earlier);
    ledger->meetings_at_post = meetings;
}

void end_pairing(struct ledger *ledger, enum side side, const struct members *members) {
    for (struct partner *each = members ? NULL : ledger->first_partner; each; each = each->next)
        each->sides[side].is_open = false;
    for (int i = 0; members && i < members->count; i++) {
        struct partner *partner = partner_of(ledger, members->ranks[i]);
        if (LIKELY(partner))
            partner->sides[side].is_open = false;
    }
}

/* Only the side that is short reports, so that each fault is told once. */
static void settle(struct ledger *ledger, const struct partner *partner,
                   const struct letter *letter) {
    enum side side = opposite(letter->side);
    uint64_t calls = partner->sides[side].calls;
    ledger->farewells_due -= calls > 0;
    if (calls >= letter->testimony.number || ledgers_are_damaged())
        return;
    struct window_tag window = tag_of(ledger);
    struct testimony ours = pairing_testimony(ledger, partner, side);
    struct portable_site ending = portable_site_of(ledger->closed, ledger_world_rank(ledger));
    report_unmatched(&window, letter->side, &letter->testimony, &ours, &ending);
}

void close_pairings(struct ledger *ledger, struct callsite call) {
    if (ledger->closed.address)
        return;
    ledger->closed = call;
    for (struct partner *partner = ledger->first_partner; partner; partner = partner->next) {
        for (enum side side = 0; side < SIDES; side++) {
            if (partner->sides[side].calls > 0) {
                tell(ledger, partner, side, LETTER_FAREWELL, false);
                ledger->farewells_due++;
            }
            for (struct letter kept; tray_take(&partner->sides[side].farewell, UINT64_MAX, &kept);)
                settle(ledger, partner, &kept);
        }
    }
}

void read_assertion(struct ledger *ledger, const struct letter *letter) {
    struct partner *partner = partner_of(ledger, letter->writer);
    enum side side = opposite(letter->side);
    if (partner && partner->sides[side].calls < letter->testimony.number)
        tray_put(&partner->sides[side].ahead, letter);
    else if (partner)
        compare(ledger, partner, side, letter, false);
}

void read_farewell(struct ledger *ledger, const struct letter *letter) {
    struct partner *partner = ledger ? partner_of(ledger, letter->writer) : NULL;
    if (partner && ledger->closed.address) {
        settle(ledger, partner, letter);
        ledger_drop_if_settled(ledger);
    } else if (partner) {
        tray_put(&partner->sides[opposite(letter->side)].farewell, letter);
    } else if (!ledgers_are_damaged()) {
        struct testimony silence = {.site.rank = host.ranks[host.own_seat]};
        report_unmatched(&(struct window_tag){0}, letter->side, &letter->testimony, &silence,
                         &silence.site);
    }
}
