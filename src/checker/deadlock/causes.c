#include "checker/deadlock/causes.h"

#include "checker/deadlock/dependency_status.h"
#include "checker/matching/mismatches.h"

#include <string.h>

static struct window_tag tag_in(const struct state *state, uint64_t id) {
    struct window_tag tag = {0};
    const struct window_fact *window = rank_state_find(state, FACT_WINDOW, id, 0);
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

/* Of any pair that the actor has, whether or not it is waiting for that one. */
static void examine_pair(const struct global_snapshot *global, const struct state *state,
                         const struct fact *fact) {
    const struct state *peer = global_rank_state(global, fact->peer);
    const struct window_fact *window =
        peer && peer->is_stuck ? rank_state_find(peer, FACT_WINDOW, fact->subject, 0) : NULL;
    if (!window || !ending_of(peer, window))
        return;
    const struct pair_fact *own = fact_body(fact);
    const struct pair_fact *theirs =
        rank_state_find(peer, FACT_PAIR, fact->subject, state->snapshot->rank);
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
    enum side side = dependency->kind == DEPENDENCY_POST ? SIDE_START : SIDE_POST;
    const struct pair_fact *own =
        rank_state_find(claim->state, FACT_PAIR, dependency->subject, dependency->peer);
    const struct pair_fact *theirs =
        rank_state_find(peer, FACT_PAIR, dependency->subject, claim->state->snapshot->rank);
    struct remote_call other = theirs->latest[opposite(side)];
    other.number = dependency->mark;
    other.nocheck = !own->latest[side].nocheck;
    struct window_tag window = tag_in(claim->state, dependency->subject);
    report_one_sided_nocheck(&window, &own->latest[side], &other);
}

/* The peer must have come to the same meeting, and still know its site. */
static void examine_collective(const struct claim *claim, const struct state *peer) {
    const struct wait_dependency *dependency = claim->dependency;
    const struct window_fact *own =
        rank_state_find(claim->state, FACT_WINDOW, dependency->subject, 0);
    const struct window_fact *theirs = rank_state_find(peer, FACT_WINDOW, dependency->subject, 0);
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

/* The actor's collective call on a window, if the peer has failed to make it. */
static const struct wait_fact *missed_by(const struct global_snapshot *global,
                                         const struct state *state, const struct state *peer) {
    FOR_EACH_WAIT (wait, state) {
        struct claim claim = {global, state, wait, &wait->dependencies[0]};
        if (wait->dependency_count != 1 || wait->site.call != claim.dependency->call)
            continue;
        bool meets = claim.dependency->kind == DEPENDENCY_WINDOW_COLLECTIVE;
        if (meets)
            examine_collective(&claim, peer);
        if ((meets ? collective_of(&claim, peer) < 0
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
    for (const struct state *state = global->rank_states;
         state < global->rank_states + global->ranks; state++) {
        if (!state->is_stuck)
            continue;
        for (size_t i = 0; i < state->fact_count; i++)
            if (state->facts[i]->kind == FACT_PAIR)
                examine_pair(global, state, state->facts[i]);
        FOR_EACH_WAIT (wait, state)
            for (uint32_t i = 0; i < wait->dependency_count; i++)
                if (wait->dependencies[i].kind == DEPENDENCY_POST ||
                    wait->dependencies[i].kind == DEPENDENCY_COMPLETE)
                    examine_assertion(&(struct claim){global, state, wait, &wait->dependencies[i]});
    }
    /* Round a cycle of two, the second step would repeat the first. */
    for (size_t i = 0; i < length - (length <= 2 && length > 0); i++)
        examine_order(global, &global->rank_states[cycle[i]],
                      &global->rank_states[cycle[(i + 1) % length]]);
}
