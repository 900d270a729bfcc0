#include "checker/deadlock/causes.h"

#include "checker/deadlock/dependency_status.h"
#include "checker/matching/mismatches.h"

#include <string.h>

static struct window_tag tag_in(const struct state *state, uint64_t id) {
    struct window_tag tag = {0};
    const struct window_fact *window = window_fact_of(state, id);
    if (window) {
        tag.created = window->created;
        memcpy(tag.name, window->name, sizeof tag.name);
    }
    return tag;
}

/* The call after which the peer can neither start nor post on the window, or NULL. */
static const struct portable_site *ending_of(const struct state *peer,
                                             const struct window_fact *window) {
    const struct wait_fact *wait = NULL;
    if (dependency_of(peer, DEPENDENCY_FINALIZE, 0, &wait))
        return &wait->site;
    return window->is_closed ? &window->collective_sites[0] : NULL;
}

/* Reports a start or post that can get no partner, whether or not the rank waits for it. */
static void examine_pair(const struct global_snapshot *global, const struct state *state,
                         const struct fact *fact) {
    const struct state *peer = global_rank_state(global, fact->peer);
    const struct window_fact *window = window_fact_of(peer, fact->subject);
    if (!window || !peer->is_stuck || !ending_of(peer, window))
        return;
    const struct pair_fact *own = fact_body(fact);
    const struct pair_fact *theirs = pair_fact_of(peer, fact->subject, state);
    struct window_tag tag = tag_in(state, fact->subject);
    for (enum side side = 0; side < SIDES; side++) {
        const struct remote_call *other =
            &(theirs ? theirs->latest : window->latest)[opposite(side)];
        if (other->number < own->latest[side].number)
            report_unmatched(&tag, side, &own->latest[side], other, ending_of(peer, window));
    }
}

static void examine_assertion(const struct claim *claim) {
    const struct wait_dependency *dependency = claim->dependency;
    const struct state *peer = global_rank_state(claim->global, dependency->peer);
    if (!peer || !peer->is_stuck || !nocheck_differs(claim, peer))
        return;
    enum side side = side_of(dependency);
    const struct pair_fact *own = pair_fact_of(claim->state, dependency->subject, peer);
    const struct pair_fact *theirs = pair_fact_of(peer, dependency->subject, claim->state);
    struct remote_call other = theirs->latest[opposite(side)];
    other.number = dependency->mark;
    other.nocheck = !own->latest[side].nocheck;
    struct window_tag window = tag_in(claim->state, dependency->subject);
    report_one_sided_nocheck(&window, &own->latest[side], &other);
}

/* The peer must have come to the same collective call, and still know its site. */
static void examine_collective(const struct claim *claim, const struct state *peer) {
    const struct wait_dependency *dependency = claim->dependency;
    const struct window_fact *own = window_fact_of(claim->state, dependency->subject);
    const struct window_fact *theirs = window_fact_of(peer, dependency->subject);
    if (!own || !theirs || theirs->collectives - dependency->mark >= COLLECTIVE_SITES ||
        collective_of(claim, peer) == collective_of(claim, claim->state))
        return;
    struct remote_call one = {.site = own->collective_sites[0],
                              .collective = (uint8_t)collective_of(claim, claim->state)};
    struct remote_call other = {
        .site = theirs->collective_sites[theirs->collectives - dependency->mark],
        .collective = (uint8_t)collective_of(claim, peer)};
    struct window_tag window = tag_in(claim->state, dependency->subject);
    report_disagreement(&window, &one, &other, true);
}

/* The waiter's collective call on a window, if the peer has failed to make it. */
static const struct wait_fact *missed_by(const struct global_snapshot *global,
                                         const struct state *state, const struct state *peer) {
    FOR_EACH_WAIT (wait, state) {
        struct claim claim = {global, state, wait, &wait->dependencies[0]};
        if (wait->dependency_count != 1 || wait->site.call != claim.dependency->call)
            continue;
        bool is_on_window = claim.dependency->kind == DEPENDENCY_WINDOW_COLLECTIVE;
        if (is_on_window)
            examine_collective(&claim, peer);
        if ((is_on_window ? collective_of(&claim, peer) < 0
                          : call_family_of(claim.dependency->call) == FAMILY_CREATION) &&
            status_of(&claim, peer) >= STATUS_MAY_OWE)
            return wait;
    }
    return NULL;
}

static void examine_order(const struct global_snapshot *global, const struct state *state,
                          const struct state *peer) {
    const struct wait_fact *own = missed_by(global, state, peer);
    const struct wait_fact *theirs = missed_by(global, peer, state);
    if (own && theirs)
        report_disagreement(&(struct window_tag){0}, &(struct remote_call){.site = own->site},
                            &(struct remote_call){.site = theirs->site},
                            own->dependencies[0].subject == theirs->dependencies[0].subject);
}

void report_causes(const struct global_snapshot *global, const int *cycle, size_t length) {
    FOR_EACH_STATE (state, global) {
        if (!state->is_stuck)
            continue;
        FOR_EACH_FACT (pair, state, FACT_PAIR, 0)
            examine_pair(global, state, pair);
        FOR_EACH_WAIT (wait, state)
            FOR_EACH_DEPENDENCY (each, wait)
                if (is_pairing(each))
                    examine_assertion(&(struct claim){global, state, wait, each});
    }
    /* Round a cycle of two, the second step would repeat the first. */
    for (size_t i = 0; i < length - (length <= 2 && length > 0); i++)
        examine_order(global, &global->rank_states[cycle[i]],
                      &global->rank_states[cycle[(i + 1) % length]]);
}
