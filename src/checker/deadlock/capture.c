#include "checker/deadlock/capture.h"

#include "checker/deadlock/spinning.h"
#include "checker/deadlock/wait_graph.h"
#include "report/symbols/stack_table.h"
#include "state/comms.h"
#include "transport/host.h"

#include <string.h>

/* The capture under way. */
static struct snapshot_writer writer;
static const struct activity *threads;
static uint64_t captured_at;

#define ADD(kind, subject, peer, body)                                                             \
    ((body) = snapshot_add(&writer, kind, subject, peer, sizeof *(body)))

static void add_wait(struct callsite site, const struct dependency_list *list) {
    size_t dependencies = list->count * sizeof *list->dependencies;
    struct wait_fact *wait =
        snapshot_add(&writer, FACT_WAIT, 0, (int)site.thread, sizeof *wait + dependencies);
    if (!wait)
        return;
    wait->site = own_site(site);
    wait->mode = list->mode;
    wait->dependency_count = list->count;
    memcpy(wait->dependencies, list->dependencies, dependencies);
    writer.snapshot->is_in_rma |= wait_is_on_window(wait);
    for (uint32_t i = 0; i < list->count; i++)
        writer.snapshot->wants_lock |= list->dependencies[i].kind == DEPENDENCY_LOCK;
}

static void add_waits(const struct capture_params *params) {
    static struct dependency_list list;
    for (const struct activity *each = threads; each; each = each->next) {
        struct callsite site = {load_relaxed(each->polled_at), each->thread, CALL_Win_test};
        if (activity_is_stalled(each, params->now)) {
            site.call = activity_current(each).call;
            site.address = callsite_skip_known_binding_frames(load_relaxed(each->address),
                                                              load_relaxed(each->stack),
                                                              load_relaxed(*each->python_place));
            dependencies_of_call(&list, each, &params->requests);
            if (params->with_callers && load_relaxed(each->serial) == each->seen.serial &&
                activity_current(each).wait_kind != IDLE)
                site.address = callsite_with_callers_in(site.address, load_relaxed(each->stack),
                                                        load_relaxed(each->frame));
            add_wait(site, &list);
        } else if (activity_is_polling(each, params->now)) {
            dependencies_of_poll(&list, each);
            if (list.count > 0)
                add_wait(site, &list);
        }
    }
}

static bool is_waited_on(uint64_t subject) {
    for (const struct fact *fact = NULL;
         (fact = snapshot_next(writer.snapshot, fact)) && fact->kind == FACT_WAIT;) {
        const struct wait_fact *wait = fact_body(fact);
        FOR_EACH_DEPENDENCY (each, wait)
            if (each->subject == subject)
                return true;
    }
    return false;
}

static void add_rank_map(uint64_t subject, const struct rank_map *rank_map) {
    if (!is_waited_on(subject))
        return;
    size_t listed = rank_map->list ? (size_t)rank_map->count * sizeof(int32_t) : 0;
    struct rank_map_fact *fact =
        snapshot_add(&writer, FACT_RANK_MAP, subject, 0, sizeof *fact + listed);
    if (!fact)
        return;
    *fact = (struct rank_map_fact){rank_map->count, rank_map->first, rank_map->stride, listed > 0};
    if (listed)
        memcpy(fact->ranks, rank_map->list->ranks, listed);
}

static void add_comm(void *record, void *unused) {
    (void)unused;
    const struct comm *comm = record;
    struct comm_fact *fact = NULL;
    if (ADD(FACT_COMM, comm->id, 0, fact))
        fact->entered = load_relaxed(comm->entered);
}

static void add_comm_if_waited_on(void *record, void *unused) {
    const struct comm *comm = record;
    if (is_waited_on(comm->id))
        add_comm(record, unused);
    add_rank_map(comm->id, &comm->rank_map);
}

static bool is_being_locked(uint64_t window, const struct lock_slot *slot) {
    if (lock_slot_phase(slot) != PHASE_CLOSED)
        return lock_slot_phase(slot) == PHASE_OPENING;
    /* With no lock serialiser, only the thread knows. */
    for (const struct activity *each = threads; each; each = each->next) {
        union current current = activity_current(each);
        if (current.wait_kind >= IN_SHARED_LOCK && load_relaxed(each->subject) == window &&
            current.operand == slot->target)
            return true;
    }
    return false;
}

static void add_hold(const struct sync_state *sync, const struct lock_slot *slot) {
    int target =
        slot->target == ALL_TARGETS ? ANY_PEER : rank_map_at(&sync->rank_map, slot->target);
    struct hold_fact *hold = NULL;
    if (!lock_slot_is_the_librarys(slot) || slot->epoch.nocheck ||
        !ADD(FACT_HOLD, sync->id, target, hold))
        return;
    hold->site = own_site(lock_table_opener(&sync->window->locks, slot));
    hold->exclusive = slot->epoch.exclusive;
    hold->has_returned = !is_being_locked(sync->id, slot);
    bool is_sure = sync->grants_at_once || slot->target == sync->rank;
    hold->grant = hold->has_returned && is_sure ? GRANT_SEEN : load_relaxed(slot->epoch.grant);
}

static void add_holds(const struct sync_state *sync) {
    struct lock_table *table = &sync->window->locks;
    uint32_t owner = biased_lock_suspend(&table->mutex);
    add_hold(sync, &table->all);
    for (const struct lock_slot *slot = lock_table_in_use(table); slot; slot = slot->next_listed)
        add_hold(sync, slot);
    biased_lock_resume(&table->mutex, owner);
}

static void add_pairs(const struct sync_state *sync) {
    for (const struct partner *each = sync->first_partner; each; each = each->next) {
        struct pair_fact *pair = NULL;
        if (!(each->sides[SIDE_START].calls || each->sides[SIDE_POST].calls) ||
            !ADD(FACT_PAIR, sync->id, each->world_rank, pair))
            continue;
        for (enum side side = 0; side < SIDES; side++) {
            pair->latest[side] = pairing_remote_call(sync, each, side);
            pair->nochecks[side] = each->sides[side].nochecks;
            pair->is_open[side] = each->sides[side].is_open;
        }
    }
}

/* The window's own fact comes last, so that it vouches for the absence of the others. */
static void add_window(const struct sync_state *sync) {
    add_rank_map(sync->id, &sync->rank_map);
    add_pairs(sync);
    if (sync->window) {
        add_holds(sync);
        spinning_capture(&writer, sync, captured_at);
    }
    struct window_fact *window = NULL;
    if (writer.overflowed || !ADD(FACT_WINDOW, sync->id, 0, window))
        return;
    window->collectives = sync->collectives;
    window->collective_history = sync->collective_history;
    for (uint64_t age = 0; age < COLLECTIVE_SITES; age++)
        window->collective_sites[age] =
            own_site(sync->collective_sites[(sync->collectives - age) % COLLECTIVE_SITES]);
    window->label = window_label_of(sync);
    for (enum side side = 0; side < SIDES; side++)
        window->latest[side] = group_remote_call(&sync->latest[side], 0);
    window->is_closed = sync->closed.address != NULL;
    window->mixes_locks = sync->mixes_locks;
}

enum window_priority { WINDOW_IN_USE, WINDOW_AT_REST, WINDOW_GONE };

static enum window_priority priority_of(const struct sync_state *sync) {
    const struct window *window = sync->window;
    if (!window)
        return WINDOW_GONE;
    bool is_open = load_relaxed(window->start.open) || load_relaxed(window->post.open) ||
                   load_relaxed(window->locks.hold_count);
    return is_open || is_waited_on(sync->id) ? WINDOW_IN_USE : WINDOW_AT_REST;
}

/* Adds the newest first. A thread that wakes may get one added twice, which does no harm. */
static void add_windows(enum window_priority priority) {
    const struct sync_state *sync = sync_states;
    while (sync && sync->hh.next)
        sync = sync->hh.next;
    for (; sync && !writer.overflowed; sync = sync->hh.prev)
        if (priority_of(sync) == priority)
            add_window(sync);
}

static void add_flows(void) {
    for (int peer = 0; peer < traffic.ranks; peer++) {
        const struct flow *flow = traffic.flows[peer];
        struct flow_fact *fact = NULL;
        if (!flow || !ADD(FACT_FLOW, 0, peer, fact))
            continue;
        for (int bucket = 0; bucket < TRAFFIC_BUCKETS; bucket++) {
            fact->sums[OUTGOING][bucket] = load_relaxed(flow->sums[OUTGOING][bucket]);
            fact->sums[INCOMING][bucket] = load_relaxed(flow->sums[INCOMING][bucket]);
        }
        fact->doubted = flow->doubted;
    }
}

static void add_stack(const struct portable_site *site) {
    const struct shared_stack *stack = stack_table_find(site->stack);
    void *body = stack ? snapshot_add(&writer, FACT_STACK, stack->id, 0, stack->size) : NULL;
    if (body)
        memcpy(body, stack, stack->size);
}

/* The stacks of the calls that a deadlock's report names. */
static void add_stacks(void) {
    for (const struct fact *fact = NULL; (fact = snapshot_next(writer.snapshot, fact));) {
        if (fact->kind == FACT_WAIT)
            add_stack(&((const struct wait_fact *)fact_body(fact))->site);
        else if (fact->kind == FACT_HOLD)
            add_stack(&((const struct hold_fact *)fact_body(fact))->site);
        if (fact->kind != FACT_WINDOW || !is_waited_on(fact->subject))
            continue;
        const struct window_fact *window = fact_body(fact);
        add_stack(&window->label.created);
        add_stack(&window->collective_sites[0]);
        for (enum side side = 0; side < SIDES; side++)
            add_stack(&window->latest[side].site);
    }
}

/* The most useful facts come first, since what does not fit is left out and proves nothing. */
void capture(struct snapshot *snapshot, size_t room, const struct activity *activities,
             const struct capture_params *params) {
    writer = (struct snapshot_writer){snapshot, room, false};
    threads = activities;
    captured_at = params->now;
    memset(snapshot, 0, sizeof *snapshot);
    snapshot->size = sizeof *snapshot;
    snapshot->rank = host.ranks[host.own_node_rank];
    snapshot->since_ns = params->stall.since_ns;
    snapshot->outside_ns = params->stall.outside_ns;
    snapshot->is_idle = params->stall.is_idle;

    uint32_t owner = biased_lock_suspend(&sync_states_lock);
    add_waits(params);
    if (!writer.overflowed && !sync_states_are_damaged)
        snapshot->position_hash = params->stall.position_hash;
    comms_visit(add_comm_if_waited_on, NULL);
    add_windows(WINDOW_IN_USE);
    add_flows();
    snapshot->doubts_traffic = traffic.doubted || writer.overflowed;
    comms_visit(add_comm, NULL);
    add_windows(WINDOW_AT_REST);
    add_windows(WINDOW_GONE);
    biased_lock_resume(&sync_states_lock, owner);
    snapshot->doubt = (uint8_t)(writer.overflowed ? DOUBT_ROOM : params->stall.doubt);
    snapshot->has_uncounted_wildcards = traffic.uncounted_wildcards != 0;
    if (params->with_callers && !host.is_whole_job)
        add_stacks();
}
