#include "checker/deadlock/wait_graph.h"

enum outlook {
    OUTLOOK_OPEN,     /* a peer may yet act, or data may be moving */
    OUTLOOK_SETTLED,  /* every peer has done its part */
    OUTLOOK_HOPELESS, /* for good, if the library waits for the peer at all */
    OUTLOOK_FATAL,    /* for good */
};

struct ruling {
    enum outlook outlook;
    int culprit;
};

static const struct state *stuck_rank_state(const struct global_snapshot *global, int rank) {
    const struct state *state = global_rank_state(global, rank);
    return state && state->is_stuck ? state : NULL;
}

/* A lock that is only requested is the last thing to blame, and the waiter the next to last. */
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
    bool moves_no_data =
        is_pairing(claim->dependency) || claim->dependency->kind == DEPENDENCY_LOCK;
    return (struct ruling){all_known && moves_no_data ? OUTLOOK_SETTLED : OUTLOOK_OPEN, -1};
}

int culprit_of(const struct global_snapshot *global, const struct state *state,
               const struct wait_fact *wait) {
    if (wait->mode == POLLS)
        return -1;
    int culprit = -1;
    bool has_hope = false;
    FOR_EACH_DEPENDENCY (each, wait) {
        struct ruling ruling = rule_on_dependency(&(struct claim){global, state, wait, each});
        if (ruling.outlook == OUTLOOK_FATAL && wait->mode == NEEDS_ALL)
            return ruling.culprit;
        has_hope |= wait->mode == NEEDS_ALL ? ruling.outlook == OUTLOOK_OPEN : ruling.culprit < 0;
        if (ruling.culprit >= 0 && (culprit < 0 || culprit == state->snapshot->rank))
            culprit = ruling.culprit;
    }
    return has_hope ? -1 : culprit;
}

bool wait_is_on_window(const struct wait_fact *wait) {
    FOR_EACH_DEPENDENCY (each, wait)
        if (each->kind >= DEPENDENCY_WINDOW_COLLECTIVE ||
            call_family_of(each->call) == FAMILY_CREATION)
            return true;
    return false;
}

void suspect_all(struct global_snapshot *global) {
    FOR_EACH_STATE (state, global)
        state->is_stuck = state->snapshot->stall_id && rank_state_wait(state, 0);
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
        FOR_EACH_STATE (state, global) {
            if (state->is_stuck && might_move(global, state)) {
                state->is_stuck = false;
                changed = true;
            }
            any_in_rma |= state->is_stuck && state->snapshot->is_in_rma;
        }
    }
    return any_in_rma;
}
