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

static const struct state *stuck_rank_state(const struct global_snapshot *global, int rank) {
    const struct state *state = global_rank_state(global, rank);
    return state && state->is_stuck ? state : NULL;
}

/* A lock that is only asked for is the last thing to blame, and the rank itself the next to last.
 */
static int blame_for(const struct claim *claim, const struct state *peer) {
    if (peer == claim->state)
        return 2;
    const struct hold_fact *hold =
        claim->dependency->kind == DEPENDENCY_LOCK ? fact_body(obstacle_of(claim, peer)) : NULL;
    return hold && !hold->has_returned ? 1 : 3;
}

/* Where the standard lets a call go on without a rank, any member that can move might free it. */
static struct ruling rule_on_dependency(const struct claim *claim) {
    struct audience audience = audience_of(claim);
    bool all_known = audience.count > 0;
    int culprit = -1;
    int blame = 0;
    for (int i = 0; i < audience.count; i++) {
        int rank = audience_at(&audience, i);
        const struct state *peer = stuck_rank_state(claim->global, rank);
        enum dependency_status status = peer ? status_of(claim, peer) : STATUS_UNKNOWN;
        if (status == STATUS_OWES)
            return (struct ruling){OUTLOOK_FATAL, rank};
        all_known &= status != STATUS_UNKNOWN;
        if (status == STATUS_MAY_OWE && blame_for(claim, peer) > blame) {
            blame = blame_for(claim, peer);
            culprit = rank;
        }
    }
    if (all_known && culprit >= 0)
        return (struct ruling){OUTLOOK_HOPELESS, culprit};
    enum dependency_kind kind = claim->dependency->kind;
    bool is_weightless =
        kind == DEPENDENCY_POST || kind == DEPENDENCY_COMPLETE || kind == DEPENDENCY_LOCK;
    return (struct ruling){all_known && is_weightless ? OUTLOOK_SETTLED : OUTLOOK_OPEN, -1};
}

int culprit_of(const struct global_snapshot *global, const struct state *state,
               const struct wait_fact *wait) {
    int culprit = -1;
    bool has_hope = wait->mode == POLLS;
    for (uint32_t i = 0; i < wait->dependency_count && wait->mode != POLLS; i++) {
        struct ruling ruling =
            rule_on_dependency(&(struct claim){global, state, wait, &wait->dependencies[i]});
        if (ruling.outlook == OUTLOOK_FATAL && wait->mode == NEEDS_ALL)
            return ruling.culprit;
        has_hope |= wait->mode == NEEDS_ALL ? ruling.outlook == OUTLOOK_OPEN : ruling.culprit < 0;
        if (ruling.culprit >= 0 && (culprit < 0 || culprit == state->snapshot->rank))
            culprit = ruling.culprit;
    }
    return has_hope ? -1 : culprit;
}

bool wait_is_on_window(const struct wait_fact *wait) {
    for (uint32_t i = 0; i < wait->dependency_count; i++)
        if (wait->dependencies[i].kind >= DEPENDENCY_WINDOW_COLLECTIVE ||
            call_family_of(wait->dependencies[i].call) == FAMILY_CREATION)
            return true;
    return false;
}

void suspect_all(struct global_snapshot *global) {
    for (struct state *state = global->rank_states; state < global->rank_states + global->ranks;
         state++)
        state->is_stuck = state->snapshot && state->snapshot->stall_id && rank_state_wait(state, 0);
}

static bool might_move(const struct global_snapshot *global, const struct state *state) {
    FOR_EACH_WAIT (wait, state)
        if (culprit_of(global, state, wait) < 0)
            return true;
    return false;
}

bool find_stuck(struct global_snapshot *global) {
    bool any_in_rma = false;
    for (bool changed = true; changed;) {
        changed = any_in_rma = false;
        for (struct state *state = global->rank_states; state < global->rank_states + global->ranks;
             state++) {
            if (state->is_stuck && might_move(global, state)) {
                state->is_stuck = false;
                changed = true;
            }
            any_in_rma |= state->is_stuck && state->snapshot->is_in_rma;
        }
    }
    return any_in_rma;
}
