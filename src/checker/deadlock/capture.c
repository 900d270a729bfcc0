#include "checker/deadlock/capture.h"

#include "checker/deadlock/wait_graph.h"
#include "checker/matching/mismatches.h"
#include "state/comms.h"
#include "transport/host.h"

#include <string.h>

struct capturing {
    struct snapshot_writer writer;
    const struct activity *activities;
    int rank;
};

#define ADD(capturing, kind, subject, peer, body)                                                  \
    ((body) = snapshot_add(&(capturing)->writer, kind, subject, peer, sizeof *(body)))

static struct wait_fact *add_wait(struct capturing *capturing, struct callsite site,
                                  const struct errand_list *list) {
    size_t errands = list->count * sizeof *list->errands;
    struct wait_fact *wait =
        snapshot_add(&capturing->writer, FACT_WAIT, 0, (int)site.thread, sizeof *wait + errands);
    if (!wait)
        return NULL;
    wait->site = portable_site_of(site, capturing->rank);
    wait->mode = list->mode;
    wait->errand_count = list->count;
    memcpy(wait->errands, list->errands, errands);
    capturing->writer.snapshot->is_in_rma |= wait_is_on_window(wait);
    for (uint32_t i = 0; i < list->count; i++)
        capturing->writer.snapshot->wants_lock |= list->errands[i].kind == ERRAND_LOCK;
    return wait;
}

static void add_callers(struct wait_fact *wait, const struct activity *activity, const void *site) {
    const void *callers[CALLERS_KEPT];
    wait->caller_count = (uint32_t)callsite_callers(site, PEEK(activity->stack),
                                                    PEEK(activity->frame), callers, CALLERS_KEPT);
    for (uint32_t i = 0; i < wait->caller_count; i++)
        wait->callers[i] =
            portable_site_of((struct callsite){.address = callers[i]}, wait->site.rank);
}

static void add_waits(struct capturing *capturing, const struct occasion *occasion) {
    static struct errand_list list;
    for (const struct activity *each = capturing->activities; each; each = each->next) {
        struct callsite site = {PEEK(each->polled_at), each->thread, CALL_Win_test};
        if (activity_is_stalled(each, occasion->now)) {
            site.call = activity_doing(each).call;
            site.address = callsite_skip_known_plumbing(PEEK(each->address), PEEK(each->stack),
                                                        PEEK(*each->python_place));
            errands_of_call(&list, each, &occasion->requests);
            struct wait_fact *wait = add_wait(capturing, site, &list);
            if (wait && occasion->with_callers && PEEK(each->serial) == each->seen.serial &&
                activity_doing(each).pursuit != IDLE)
                add_callers(wait, each, site.address);
        } else if (activity_is_polling(each, occasion->now)) {
            errands_of_poll(&list, each);
            if (list.count > 0)
                add_wait(capturing, site, &list);
        }
    }
}

static bool is_waited_on(const struct snapshot *snapshot, uint64_t subject) {
    for (const struct fact *fact = NULL;
         (fact = snapshot_next(snapshot, fact)) && fact->kind == FACT_WAIT;) {
        const struct wait_fact *wait = fact_body(fact);
        for (uint32_t i = 0; i < wait->errand_count; i++)
            if (wait->errands[i].subject == subject)
                return true;
    }
    return false;
}

static void add_roster(struct capturing *capturing, uint64_t subject, const struct roster *roster) {
    if (!is_waited_on(capturing->writer.snapshot, subject))
        return;
    size_t listed = roster->list ? (size_t)roster->count * sizeof(int32_t) : 0;
    struct roster_fact *fact =
        snapshot_add(&capturing->writer, FACT_ROSTER, subject, 0, sizeof *fact + listed);
    if (fact)
        *fact = (struct roster_fact){roster->count, roster->first, roster->stride, listed > 0};
    if (fact && listed)
        memcpy(fact->ranks, roster->list->ranks, listed);
}

static void add_comm(struct capturing *capturing, const struct comm *comm) {
    struct comm_fact *fact = NULL;
    if (ADD(capturing, FACT_COMM, comm->id, 0, fact))
        fact->entered = PEEK(comm->entered);
}

static void add_comm_if_waited_on(void *record, void *context) {
    const struct comm *comm = record;
    struct capturing *capturing = context;
    if (is_waited_on(capturing->writer.snapshot, comm->id))
        add_comm(capturing, comm);
    add_roster(capturing, comm->id, &comm->roster);
}

static void add_any_comm(void *comm, void *capturing) {
    add_comm(capturing, comm);
}

static bool is_being_locked(const struct capturing *capturing, uint64_t window,
                            const struct lock_slot *slot) {
    if (lock_slot_phase(slot) != PHASE_CLOSED)
        return lock_slot_phase(slot) == PHASE_OPENING;
    /* With no gate, only the thread knows. */
    for (const struct activity *each = capturing->activities; each; each = each->next) {
        union doing doing = activity_doing(each);
        if (doing.pursuit >= IN_SHARED_LOCK && PEEK(each->subject) == window &&
            doing.operand == slot->target)
            return true;
    }
    return false;
}

static void add_hold(struct capturing *capturing, const struct ledger *ledger,
                     const struct lock_slot *slot) {
    int target = slot->target == ALL_TARGETS ? ANY_PEER : roster_at(&ledger->roster, slot->target);
    struct hold_fact *hold = NULL;
    if (!lock_slot_is_the_librarys(slot) || slot->epoch.nocheck ||
        !ADD(capturing, FACT_HOLD, ledger->id, target, hold))
        return;
    hold->site = portable_site_of(lock_table_opener(&ledger->window->locks, slot), capturing->rank);
    hold->exclusive = slot->epoch.exclusive;
    hold->has_returned = !is_being_locked(capturing, ledger->id, slot);
    bool is_sure = ledger->grants_at_once || slot->target == ledger->rank;
    hold->grant = hold->has_returned && is_sure ? GRANT_SEEN : PEEK(slot->epoch.grant);
}

static void add_holds(struct capturing *capturing, const struct ledger *ledger) {
    struct lock_table *table = &ledger->window->locks;
    uint32_t favourite = biased_lock_borrow(&table->guard);
    add_hold(capturing, ledger, &table->all);
    for (const struct lock_slot *slot = lock_table_in_use(table); slot; slot = slot->next_listed)
        add_hold(capturing, ledger, slot);
    biased_lock_give_back(&table->guard, favourite);
}

static void add_pairs(struct capturing *capturing, const struct ledger *ledger) {
    for (const struct partner *each = ledger->first_partner; each; each = each->next) {
        struct pair_fact *pair = NULL;
        if (!(each->sides[SIDE_START].calls || each->sides[SIDE_POST].calls) ||
            !ADD(capturing, FACT_PAIR, ledger->id, each->world_rank, pair))
            continue;
        for (enum side side = 0; side < SIDES; side++) {
            pair->latest[side] = pairing_testimony(ledger, each, side);
            pair->nochecks[side] = each->sides[side].nochecks;
            pair->is_open[side] = each->sides[side].is_open;
        }
    }
}

/* The window's own fact comes last, so that it vouches for the absence of the others. */
static void add_window(struct capturing *capturing, const struct ledger *ledger) {
    add_roster(capturing, ledger->id, &ledger->roster);
    add_pairs(capturing, ledger);
    if (ledger->window)
        add_holds(capturing, ledger);
    struct window_fact *window = NULL;
    if (capturing->writer.overflowed || !ADD(capturing, FACT_WINDOW, ledger->id, 0, window))
        return;
    struct window_tag tag = tag_of(ledger);
    window->meetings = ledger->meetings;
    window->meeting_history = ledger->meeting_history;
    for (uint64_t age = 0; age < MEETING_SITES; age++)
        window->meeting_sites[age] = portable_site_of(
            ledger->meeting_sites[(ledger->meetings - age) % MEETING_SITES], capturing->rank);
    window->created = tag.created;
    for (enum side side = 0; side < SIDES; side++)
        window->latest[side] = ledger_testimony(ledger, &ledger->latest[side], 0);
    window->is_closed = ledger->closed.address != NULL;
    window->mixes_locks = ledger->mixes_locks;
    memcpy(window->name, tag.name, sizeof window->name);
}

enum window_worth { WINDOW_IN_USE, WINDOW_AT_REST, WINDOW_GONE };

static enum window_worth worth_of(const struct capturing *capturing, const struct ledger *ledger) {
    const struct window *window = ledger->window;
    if (!window)
        return WINDOW_GONE;
    bool is_open =
        PEEK(window->start.open) || PEEK(window->post.open) || PEEK(window->locks.hold_count);
    return is_open || is_waited_on(capturing->writer.snapshot, ledger->id) ? WINDOW_IN_USE
                                                                           : WINDOW_AT_REST;
}

/* Newest first. A thread that wakes may get one added twice, which does no harm. */
static void add_windows(struct capturing *capturing, enum window_worth worth) {
    const struct ledger *ledger = ledgers_first();
    while (ledger && ledger->hh.next)
        ledger = ledger->hh.next;
    for (; ledger && !capturing->writer.overflowed; ledger = ledger->hh.prev)
        if (worth_of(capturing, ledger) == worth)
            add_window(capturing, ledger);
}

static void add_flows(struct capturing *capturing) {
    for (int peer = 0; peer < traffic.ranks; peer++) {
        const struct flow *flow = traffic.flows[peer];
        struct flow_fact *fact = NULL;
        if (!flow || !ADD(capturing, FACT_FLOW, 0, peer, fact))
            continue;
        for (int lane = 0; lane < LANES; lane++) {
            fact->sums[OUTGOING][lane] = PEEK(flow->sums[OUTGOING][lane]);
            fact->sums[INCOMING][lane] = PEEK(flow->sums[INCOMING][lane]);
        }
        fact->doubted = flow->doubted;
    }
}

/* In order of worth, since what does not fit is left out, and then proves nothing. */
void capture(struct snapshot *snapshot, size_t room, const struct activity *activities,
             const struct occasion *occasion) {
    struct capturing capturing = {{snapshot, room, false}, activities, host.ranks[host.own_seat]};
    memset(snapshot, 0, sizeof *snapshot);
    snapshot->size = sizeof *snapshot;
    snapshot->rank = capturing.rank;
    snapshot->since_ns = occasion->stillness.since_ns;
    snapshot->is_idle = occasion->stillness.is_idle;

    uint32_t favourite = biased_lock_borrow(&ledgers_guard);
    add_waits(&capturing, occasion);
    if (!capturing.writer.overflowed && !ledgers_are_damaged())
        snapshot->spell = occasion->stillness.spell;
    comms_visit(add_comm_if_waited_on, &capturing);
    add_windows(&capturing, WINDOW_IN_USE);
    add_flows(&capturing);
    snapshot->doubts_traffic = traffic.doubted || capturing.writer.overflowed;
    comms_visit(add_any_comm, &capturing);
    add_windows(&capturing, WINDOW_AT_REST);
    add_windows(&capturing, WINDOW_GONE);
    biased_lock_give_back(&ledgers_guard, favourite);
    snapshot->doubt =
        (uint8_t)(capturing.writer.overflowed ? DOUBT_ROOM : occasion->stillness.doubt);
    snapshot->has_loose_receives = traffic.loose_receives != 0;
}
