#include "checker/deadlock/causes.h"

#include "checker/deadlock/dependency_status.h"
#include "checker/matching/mismatches.h"

#include <string.h>

static struct window_label tag_in(const struct rank_state *waiter, uint64_t id) {
    struct window_label tag = {0};
    const struct window_fact *window = window_fact_of(waiter, id);
    if (window) {
        tag.created = window->created;
        memcpy(tag.name, window->name, sizeof tag.name);
    }
    return tag;
}

/* The call after which the peer can neither start nor post on the window, or NULL. */
static const struct portable_site *ending_of(const struct rank_state *peer,
                                             const struct window_fact *window) {
    const struct wait_fact *wait = NULL;
    if (dependency_of(peer, DEPENDENCY_FINALIZE, 0, &wait))
        return &wait->site;
    return window->is_closed ? &window->collective_sites[0] : NULL;
}

/* Reports a start or post that can get no partner, whether or not the rank waits for it. */
static void examine_pair(const struct global_snapshot *snapshots, const struct rank_state *waiter,
                         const struct fact *fact) {
    const struct rank_state *peer = rank_state_of(snapshots, fact->peer);
    const struct window_fact *window = window_fact_of(peer, fact->subject);
    if (!window || !peer->is_stuck || !ending_of(peer, window))
        return;
    const struct pair_fact *own = fact_body(fact);
    const struct pair_fact *theirs = pair_fact_of(peer, fact->subject, waiter);
    struct window_label tag = tag_in(waiter, fact->subject);
    for (enum side side = 0; side < SIDES; side++) {
        const struct remote_call *other =
            &(theirs ? theirs->latest : window->latest)[opposite(side)];
        if (other->number < own->latest[side].number)
            report_unmatched(&tag, side, &own->latest[side], other, ending_of(peer, window));
    }
}

static void examine_assertion(const struct wait_edge *edge) {
    const struct wait_dependency *dependency = edge->dependency;
    const struct rank_state *peer = rank_state_of(edge->snapshots, dependency->peer);
    if (!peer || !peer->is_stuck || !nocheck_differs(edge, peer))
        return;
    enum side side = side_of(dependency);
    const struct pair_fact *own = pair_fact_of(edge->waiter, dependency->subject, peer);
    const struct pair_fact *theirs = pair_fact_of(peer, dependency->subject, edge->waiter);
    struct remote_call other = theirs->latest[opposite(side)];
    other.number = dependency->mark;
    other.nocheck = !own->latest[side].nocheck;
    struct window_label window = tag_in(edge->waiter, dependency->subject);
    report_one_sided_nocheck(&window, &own->latest[side], &other);
}

/* The peer must have come to the same collective call, and still know its site. */
static void examine_collective(const struct wait_edge *edge, const struct rank_state *peer) {
    const struct wait_dependency *dependency = edge->dependency;
    const struct window_fact *own = window_fact_of(edge->waiter, dependency->subject);
    const struct window_fact *theirs = window_fact_of(peer, dependency->subject);
    if (!own || !theirs || theirs->collectives - dependency->mark >= COLLECTIVE_SITES ||
        collective_of(edge, peer) == collective_of(edge, edge->waiter))
        return;
    struct remote_call one = {.site = own->collective_sites[0],
                              .collective = (uint8_t)collective_of(edge, edge->waiter)};
    struct remote_call other = {
        .site = theirs->collective_sites[theirs->collectives - dependency->mark],
        .collective = (uint8_t)collective_of(edge, peer)};
    struct window_label window = tag_in(edge->waiter, dependency->subject);
    report_disagreement(&window, &one, &other, true);
}

/* The waiter's collective call on a window, if the peer has failed to make it. */
static const struct wait_fact *missed_by(const struct global_snapshot *snapshots,
                                         const struct rank_state *waiter,
                                         const struct rank_state *peer) {
    FOR_EACH_WAIT (wait, waiter) {
        struct wait_edge edge = {snapshots, waiter, wait, &wait->dependencies[0]};
        if (wait->dependency_count != 1 || wait->site.call != edge.dependency->call)
            continue;
        bool is_on_window = edge.dependency->kind == DEPENDENCY_WINDOW_COLLECTIVE;
        if (is_on_window)
            examine_collective(&edge, peer);
        if ((is_on_window ? collective_of(&edge, peer) < 0
                          : call_family_of(edge.dependency->call) == FAMILY_CREATION) &&
            status_of(&edge, peer) >= STATUS_MAY_BLOCK)
            return wait;
    }
    return NULL;
}

static void examine_order(const struct global_snapshot *snapshots, const struct rank_state *waiter,
                          const struct rank_state *peer) {
    const struct wait_fact *own = missed_by(snapshots, waiter, peer);
    const struct wait_fact *theirs = missed_by(snapshots, peer, waiter);
    if (own && theirs)
        report_disagreement(&(struct window_label){0}, &(struct remote_call){.site = own->site},
                            &(struct remote_call){.site = theirs->site},
                            own->dependencies[0].subject == theirs->dependencies[0].subject);
}

void report_causes(const struct global_snapshot *snapshots, const int *cycle, size_t length) {
    FOR_EACH_STATE (waiter, snapshots) {
        if (!waiter->is_stuck)
            continue;
        FOR_EACH_FACT (pair, waiter, FACT_PAIR, 0)
            examine_pair(snapshots, waiter, pair);
        FOR_EACH_WAIT (wait, waiter)
            FOR_EACH_DEPENDENCY (each, wait)
                if (is_pairing(each))
                    examine_assertion(&(struct wait_edge){snapshots, waiter, wait, each});
    }
    /* Round a cycle of two, the second step would repeat the first. */
    for (size_t i = 0; i < length - (length <= 2 && length > 0); i++)
        examine_order(snapshots, &snapshots->states[cycle[i]],
                      &snapshots->states[cycle[(i + 1) % length]]);
}
