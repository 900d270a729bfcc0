#include "checker/deadlock/causes.h"

#include "checker/deadlock/dependency_status.h"
#include "checker/matching/mismatches.h"

#include <string.h>

static struct window_tag tag_in(const struct actor *actor, uint64_t id) {
    struct window_tag tag = {0};
    const struct window_fact *window = actor_find(actor, FACT_WINDOW, id, 0);
    if (window) {
        tag.created = window->created;
        memcpy(tag.name, window->name, sizeof tag.name);
    }
    return tag;
}

/* The call after which the peer can neither start nor post on the window, or NULL. */
static const struct portable_site *ending_of(const struct actor *peer,
                                             const struct window_fact *window) {
    const struct wait_fact *wait = NULL;
    if (errand_of(peer, ERRAND_FINALIZE, 0, &wait))
        return &wait->site;
    return window->is_closed ? &window->meeting_sites[0] : NULL;
}

/* Of any pair that the actor has, whether or not it is waiting for that one. */
static void examine_pair(const struct scene *scene, const struct actor *actor,
                         const struct fact *fact) {
    const struct actor *peer = scene_actor(scene, fact->peer);
    const struct window_fact *window =
        peer && peer->is_stuck ? actor_find(peer, FACT_WINDOW, fact->subject, 0) : NULL;
    if (!window || !ending_of(peer, window))
        return;
    const struct pair_fact *own = fact_body(fact);
    const struct pair_fact *theirs =
        actor_find(peer, FACT_PAIR, fact->subject, actor->snapshot->rank);
    struct window_tag tag = tag_in(actor, fact->subject);
    for (enum side side = 0; side < SIDES; side++) {
        const struct testimony *other = &(theirs ? theirs->latest : window->latest)[opposite(side)];
        if (other->number < own->latest[side].number)
            report_unmatched(&tag, side, &own->latest[side], other, ending_of(peer, window));
    }
}

static void examine_assertion(const struct claim *claim) {
    const struct errand *errand = claim->errand;
    const struct actor *peer = scene_actor(claim->scene, errand->peer);
    if (!peer || !peer->is_stuck || !nocheck_differs(claim, peer))
        return;
    enum side side = errand->kind == ERRAND_POST ? SIDE_START : SIDE_POST;
    const struct pair_fact *own =
        actor_find(claim->actor, FACT_PAIR, errand->subject, errand->peer);
    const struct pair_fact *theirs =
        actor_find(peer, FACT_PAIR, errand->subject, claim->actor->snapshot->rank);
    struct testimony other = theirs->latest[opposite(side)];
    other.number = errand->mark;
    other.nocheck = !own->latest[side].nocheck;
    struct window_tag window = tag_in(claim->actor, errand->subject);
    report_one_sided_nocheck(&window, &own->latest[side], &other);
}

/* The peer must have come to the same meeting, and still know its site. */
static void examine_meeting(const struct claim *claim, const struct actor *peer) {
    const struct errand *errand = claim->errand;
    const struct window_fact *own = actor_find(claim->actor, FACT_WINDOW, errand->subject, 0);
    const struct window_fact *theirs = actor_find(peer, FACT_WINDOW, errand->subject, 0);
    if (!own || !theirs || theirs->meetings - errand->mark >= MEETING_SITES ||
        meeting_of(claim, peer) == meeting_of(claim, claim->actor))
        return;
    struct testimony one = {.site = own->meeting_sites[0],
                            .meeting = (uint8_t)meeting_of(claim, claim->actor)};
    struct testimony other = {.site = theirs->meeting_sites[theirs->meetings - errand->mark],
                              .meeting = (uint8_t)meeting_of(claim, peer)};
    struct window_tag window = tag_in(claim->actor, errand->subject);
    report_disagreement(&window, &one, &other, true);
}

/* The actor's collective call on a window, if the peer has failed to make it. */
static const struct wait_fact *missed_by(const struct scene *scene, const struct actor *actor,
                                         const struct actor *peer) {
    FOR_EACH_WAIT (wait, actor) {
        struct claim claim = {scene, actor, wait, &wait->errands[0]};
        if (wait->errand_count != 1 || wait->site.call != claim.errand->call)
            continue;
        bool meets = claim.errand->kind == ERRAND_MEETING;
        if (meets)
            examine_meeting(&claim, peer);
        if ((meets ? meeting_of(&claim, peer) < 0 : call_creates_window(claim.errand->call)) &&
            standing_of(&claim, peer) >= STANDING_MAY_OWE)
            return wait;
    }
    return NULL;
}

static void examine_order(const struct scene *scene, const struct actor *actor,
                          const struct actor *peer) {
    const struct wait_fact *own = missed_by(scene, actor, peer);
    const struct wait_fact *theirs = missed_by(scene, peer, actor);
    if (own && theirs)
        report_disagreement(&(struct window_tag){0}, &(struct testimony){.site = own->site},
                            &(struct testimony){.site = theirs->site},
                            own->errands[0].subject == theirs->errands[0].subject);
}

void report_causes(const struct scene *scene, const int *cycle, size_t length) {
    for (const struct actor *actor = scene->actors; actor < scene->actors + scene->ranks; actor++) {
        if (!actor->is_stuck)
            continue;
        for (size_t i = 0; i < actor->fact_count; i++)
            if (actor->facts[i]->kind == FACT_PAIR)
                examine_pair(scene, actor, actor->facts[i]);
        FOR_EACH_WAIT (wait, actor)
            for (uint32_t i = 0; i < wait->errand_count; i++)
                if (wait->errands[i].kind == ERRAND_POST ||
                    wait->errands[i].kind == ERRAND_COMPLETE)
                    examine_assertion(&(struct claim){scene, actor, wait, &wait->errands[i]});
    }
    /* Round a cycle of two, the second step would repeat the first. */
    for (size_t i = 0; i < length - (length <= 2 && length > 0); i++)
        examine_order(scene, &scene->actors[cycle[i]], &scene->actors[cycle[(i + 1) % length]]);
}
