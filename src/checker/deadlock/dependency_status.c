#include "checker/deadlock/dependency_status.h"

#include "state/locks.h"

struct peer_set peers_of(const struct wait_edge *edge) {
    const struct wait_dependency *dependency = edge->dependency;
    switch (dependency->kind) {
    case DEPENDENCY_UNSEEN:
        return (struct peer_set){0};
    case DEPENDENCY_FINALIZE:
        return (struct peer_set){.count = edge->snapshots->ranks};
    case DEPENDENCY_SERIALISER:
        return (struct peer_set){.first = edge->waiter->snapshot->rank, .count = 1};
    case DEPENDENCY_COLLECTIVE:
    case DEPENDENCY_WINDOW_COLLECTIVE:
    case DEPENDENCY_LOCK:
        break;
    default:
        if (dependency->peer != ANY_PEER)
            return (struct peer_set){.first = dependency->peer, .count = 1};
    }
    const struct rank_map_fact *rank_map =
        rank_state_find(edge->waiter, FACT_RANK_MAP, dependency->subject, 0);
    return (struct peer_set){.rank_map = rank_map, .count = rank_map ? rank_map->count : 0};
}

const struct portable_site *finalize_call_of(const struct rank_state *peer) {
    FOR_EACH_WAIT (wait, peer)
        FOR_EACH_DEPENDENCY (each, wait)
            if (each->kind == DEPENDENCY_FINALIZE)
                return &wait->site;
    return NULL;
}

/* NULL if the counts cannot be trusted. */
static const struct flow_fact *flow_between(const struct rank_state *waiter,
                                            const struct rank_state *peer) {
    static const struct flow_fact no_messages;
    const struct flow_fact *flow = rank_state_find(waiter, FACT_FLOW, 0, peer->snapshot->rank);
    if (waiter->snapshot->doubts_traffic || (flow && flow->doubted))
        return NULL;
    return flow ? flow : &no_messages;
}

static bool is_balanced(const struct wait_dependency *dependency, const struct flow_fact *own,
                        const struct flow_fact *theirs) {
    for (unsigned bucket = 0; bucket < TRAFFIC_BUCKETS; bucket++)
        if ((dependency->tag == ANY_TAG ||
             bucket == envelope_bucket(dependency->subject, dependency->tag)) &&
            own->sums[INCOMING][bucket] != theirs->sums[OUTGOING][bucket])
            return false;
    return true;
}

static enum dependency_status of_message(const struct wait_edge *edge,
                                         const struct rank_state *peer) {
    const struct wait_dependency *dependency = edge->dependency;
    const struct flow_fact *own = flow_between(edge->waiter, peer);
    const struct flow_fact *theirs = flow_between(peer, edge->waiter);
    if (!own || !theirs ||
        (dependency->call < CALL_COUNT && call_table[dependency->call].is_buffered))
        return STATUS_UNKNOWN;
    /* Any sender would do for a wildcard, so none blocks it alone. */
    if (dependency->kind == DEPENDENCY_WILDCARD && is_balanced(dependency, own, theirs))
        return dependency->peer == ANY_PEER ? STATUS_MAY_BLOCK : STATUS_BLOCKS;
    bool receives = dependency->kind == DEPENDENCY_RECEIVE;
    uint64_t sum = theirs->sums[receives ? OUTGOING : INCOMING]
                               [envelope_bucket(dependency->subject, dependency->tag)];
    if (dependency->kind == DEPENDENCY_WILDCARD ||
        (!receives && peer->snapshot->has_uncounted_wildcards) ||
        !mark_is_unanswered(dependency->mark, sum, dependency->subject, dependency->tag))
        return STATUS_UNKNOWN;
    return dependency->kind == DEPENDENCY_SEND ? STATUS_MAY_BLOCK : STATUS_BLOCKS;
}

static bool is_other_call(const struct wait_dependency *a, const struct wait_dependency *b) {
    return a->mark == b->mark &&
           call_without_large_count(a->call) != call_without_large_count(b->call);
}

static enum dependency_status of_collective(const struct wait_edge *edge,
                                            const struct rank_state *peer) {
    const struct wait_dependency *dependency = edge->dependency;
    const struct comm_fact *comm = rank_state_find(peer, FACT_COMM, dependency->subject, 0);
    if (!comm)
        return STATUS_UNKNOWN;
    if (comm->entered < dependency->mark)
        return dependency->call < CALL_COUNT && call_table[dependency->call].needs_all
                   ? STATUS_BLOCKS
                   : STATUS_MAY_BLOCK;
    FOR_EACH_WAIT (wait, peer)
        FOR_EACH_DEPENDENCY (theirs, wait)
            if (theirs->kind == DEPENDENCY_COLLECTIVE && theirs->subject == dependency->subject)
                return is_other_call(theirs, dependency) ? STATUS_MAY_BLOCK : STATUS_DONE;
    return STATUS_DONE;
}

static int collective_at(const struct window_fact *window, uint64_t number) {
    uint64_t age = window ? window->collectives - number : UINT64_MAX;
    if (age >= COLLECTIVES_REMEMBERED)
        return -1;
    return (int)(window->collective_history >> age * COLLECTIVE_BITS) &
           ((1 << COLLECTIVE_BITS) - 1);
}

int collective_of(const struct wait_edge *edge, const struct rank_state *peer) {
    return collective_at(window_fact_of(peer, edge->dependency->subject), edge->dependency->mark);
}

/* After a disagreement the library's own calls are out of step, whatever the counts say. */
static enum dependency_status of_window_collective(const struct wait_edge *edge,
                                                   const struct rank_state *peer) {
    const struct wait_dependency *dependency = edge->dependency;
    const struct window_fact *own = window_fact_of(edge->waiter, dependency->subject);
    const struct window_fact *theirs = window_fact_of(peer, dependency->subject);
    if (!theirs)
        return STATUS_UNKNOWN;
    if (theirs->collectives < dependency->mark)
        return STATUS_MAY_BLOCK;
    for (uint64_t number = dependency->mark;
         collective_at(own, number) > 0 && collective_at(theirs, number) > 0; number--)
        if (collective_at(own, number) != collective_at(theirs, number))
            return STATUS_MAY_BLOCK;
    return STATUS_DONE;
}

bool nocheck_differs(const struct wait_edge *edge, const struct rank_state *peer) {
    const struct wait_dependency *dependency = edge->dependency;
    enum side side = side_of(dependency);
    const struct pair_fact *own = pair_fact_of(edge->waiter, dependency->subject, peer);
    const struct pair_fact *theirs = pair_fact_of(peer, dependency->subject, edge->waiter);
    uint64_t age = theirs ? theirs->latest[opposite(side)].number - dependency->mark : UINT64_MAX;
    return own && age < NOCHECKS_REMEMBERED &&
           (theirs->nochecks[opposite(side)] >> age & 1) != (own->nochecks[side] & 1);
}

static enum dependency_status of_pairing(const struct wait_edge *edge,
                                         const struct rank_state *peer) {
    const struct wait_dependency *dependency = edge->dependency;
    if (!window_fact_of(peer, dependency->subject))
        return STATUS_UNKNOWN;
    const struct pair_fact *pair = pair_fact_of(peer, dependency->subject, edge->waiter);
    if (dependency->kind == DEPENDENCY_COMPLETE) {
        if (!pair || pair->latest[SIDE_START].number - pair->is_open[SIDE_START] < dependency->mark)
            return STATUS_BLOCKS;
    } else if (!pair || pair->latest[SIDE_POST].number < dependency->mark) {
        /* A start moves no data, so one that does not return is waiting for its posts. */
        return edge->wait->site.call == CALL_Win_start && !dependency->tag ? STATUS_BLOCKS
                                                                           : STATUS_MAY_BLOCK;
    }
    return nocheck_differs(edge, peer) ? STATUS_MAY_BLOCK : STATUS_DONE;
}

static bool waits_for_lock(const struct rank_state *peer, uint64_t window, int target) {
    FOR_EACH_WAIT (wait, peer)
        FOR_EACH_DEPENDENCY (each, wait)
            if (each->kind == DEPENDENCY_LOCK && each->subject == window &&
                each->mark != GRANT_SEEN && targets_overlap(each->peer, target))
                return true;
    return false;
}

/* A library may return from a lock that it has only asked for, and block in any later call. So a
 * call that moves data may as well be the holder's, and slow. */
static enum dependency_status of_hold(const struct wait_edge *edge, const struct rank_state *peer,
                                      const struct fact *fact) {
    const struct wait_dependency *dependency = edge->dependency;
    const struct hold_fact *hold = fact_body(fact);
    if (!targets_overlap(fact->peer, dependency->peer) || !(hold->exclusive || dependency->tag))
        return STATUS_DONE;
    enum call call = edge->wait->site.call;
    if (call == CALL_Win_lock || call == CALL_Win_lock_all) {
        const struct window_fact *window = window_fact_of(edge->waiter, dependency->subject);
        /* If this lock waits for its grant, the other's did too. A lock on oneself always does. */
        bool all_wait = window && !window->mixes_locks && dependency->peer != ANY_PEER &&
                        dependency->peer != edge->waiter->snapshot->rank;
        bool is_held = hold->has_returned && (all_wait || hold->grant == GRANT_SEEN);
        return is_held ? STATUS_BLOCKS : STATUS_MAY_BLOCK;
    }
    if (!hold->has_returned ||
        (dependency->mark != GRANT_UNKNOWN && hold->grant <= dependency->mark))
        return STATUS_DONE;
    if (hold->grant == GRANT_SEEN)
        return dependency->peer != ANY_PEER && edge->wait->dependency_count == 1 ? STATUS_BLOCKS
                                                                                 : STATUS_MAY_BLOCK;
    int contested = fact->peer == ANY_PEER ? dependency->peer : fact->peer;
    return waits_for_lock(peer, dependency->subject, contested) ? STATUS_DONE : STATUS_MAY_BLOCK;
}

const struct fact *conflicting_lock(const struct wait_edge *edge, const struct rank_state *peer) {
    const struct fact *worst = NULL;
    FOR_EACH_FACT (hold, peer, FACT_HOLD, edge->dependency->subject)
        if (peer != edge->waiter &&
            of_hold(edge, peer, hold) > (worst ? of_hold(edge, peer, worst) : STATUS_DONE))
            worst = hold;
    return worst;
}

enum dependency_status status_of(const struct wait_edge *edge, const struct rank_state *peer) {
    const struct fact *conflict = NULL;
    switch (edge->dependency->kind) {
    case DEPENDENCY_SEND:
    case DEPENDENCY_SYNCHRONOUS:
    case DEPENDENCY_RECEIVE:
    case DEPENDENCY_WILDCARD:
        return of_message(edge, peer);
    case DEPENDENCY_COLLECTIVE:
        return of_collective(edge, peer);
    case DEPENDENCY_FINALIZE:
        return finalize_call_of(peer) ? STATUS_DONE : STATUS_BLOCKS;
    case DEPENDENCY_WINDOW_COLLECTIVE:
        return of_window_collective(edge, peer);
    case DEPENDENCY_POST:
    case DEPENDENCY_COMPLETE:
        return of_pairing(edge, peer);
    case DEPENDENCY_LOCK:
        conflict = conflicting_lock(edge, peer);
        return conflict ? of_hold(edge, peer, conflict) : STATUS_DONE;
    case DEPENDENCY_SERIALISER:
        return STATUS_BLOCKS;
    default:
        return STATUS_UNKNOWN;
    }
}
