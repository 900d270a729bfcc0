#include "checker/deadlock/wait_graph.h"

enum outlook {
    OUTLOOK_OPEN,     /* it may yet end, or be moving data */
    OUTLOOK_SETTLED,  /* it needs nothing more */
    OUTLOOK_HOPELESS, /* if the library is waiting for it at all */
    OUTLOOK_FATAL,
};

struct ruling {
    enum outlook outlook;
    int culprit;
};

static const struct actor *stuck_actor(const struct scene *scene, int rank) {
    const struct actor *actor = scene_actor(scene, rank);
    return actor && actor->is_stuck ? actor : NULL;
}

/* A lock that is only asked for is the last thing to blame, and the rank itself the next to last.
 */
static int blame_for(const struct claim *claim, const struct actor *peer) {
    if (peer == claim->actor)
        return 2;
    const struct hold_fact *hold =
        claim->errand->kind == ERRAND_LOCK ? fact_body(obstacle_of(claim, peer)) : NULL;
    return hold && !hold->has_returned ? 1 : 3;
}

/* Where the standard lets a call go on without a rank, any member that can move might free it. */
static struct ruling rule_on_errand(const struct claim *claim) {
    struct audience audience = audience_of(claim);
    bool all_known = audience.count > 0;
    int culprit = -1;
    int blame = 0;
    for (int i = 0; i < audience.count; i++) {
        int rank = audience_at(&audience, i);
        const struct actor *peer = stuck_actor(claim->scene, rank);
        enum standing standing = peer ? standing_of(claim, peer) : STANDING_UNKNOWN;
        if (standing == STANDING_OWES)
            return (struct ruling){OUTLOOK_FATAL, rank};
        all_known &= standing != STANDING_UNKNOWN;
        if (standing == STANDING_MAY_OWE && blame_for(claim, peer) > blame) {
            blame = blame_for(claim, peer);
            culprit = rank;
        }
    }
    if (all_known && culprit >= 0)
        return (struct ruling){OUTLOOK_HOPELESS, culprit};
    enum errand_kind kind = claim->errand->kind;
    bool is_weightless = kind == ERRAND_POST || kind == ERRAND_COMPLETE || kind == ERRAND_LOCK;
    return (struct ruling){all_known && is_weightless ? OUTLOOK_SETTLED : OUTLOOK_OPEN, -1};
}

int culprit_of(const struct scene *scene, const struct actor *actor, const struct wait_fact *wait) {
    int culprit = -1;
    bool has_hope = wait->mode == POLLS;
    for (uint32_t i = 0; i < wait->errand_count && wait->mode != POLLS; i++) {
        struct ruling ruling =
            rule_on_errand(&(struct claim){scene, actor, wait, &wait->errands[i]});
        if (ruling.outlook == OUTLOOK_FATAL && wait->mode == NEEDS_ALL)
            return ruling.culprit;
        has_hope |= wait->mode == NEEDS_ALL ? ruling.outlook == OUTLOOK_OPEN : ruling.culprit < 0;
        if (ruling.culprit >= 0 && (culprit < 0 || culprit == actor->snapshot->rank))
            culprit = ruling.culprit;
    }
    return has_hope ? -1 : culprit;
}

bool wait_is_on_window(const struct wait_fact *wait) {
    for (uint32_t i = 0; i < wait->errand_count; i++)
        if (wait->errands[i].kind >= ERRAND_MEETING || call_creates_window(wait->errands[i].call))
            return true;
    return false;
}

void suspect_all(struct scene *scene) {
    for (struct actor *actor = scene->actors; actor < scene->actors + scene->ranks; actor++)
        actor->is_stuck = actor->snapshot && actor->snapshot->spell && actor_wait(actor, 0);
}

static bool might_move(const struct scene *scene, const struct actor *actor) {
    FOR_EACH_WAIT (wait, actor)
        if (culprit_of(scene, actor, wait) < 0)
            return true;
    return false;
}

bool find_stuck(struct scene *scene) {
    bool any_in_rma = false;
    for (bool changed = true; changed;) {
        changed = any_in_rma = false;
        for (struct actor *actor = scene->actors; actor < scene->actors + scene->ranks; actor++) {
            if (actor->is_stuck && might_move(scene, actor)) {
                actor->is_stuck = false;
                changed = true;
            }
            any_in_rma |= actor->is_stuck && actor->snapshot->is_in_rma;
        }
    }
    return any_in_rma;
}
