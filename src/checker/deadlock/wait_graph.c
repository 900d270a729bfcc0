#include "checker/deadlock/wait_graph.h"

enum edge_status {
    EDGE_MAY_END,   /* a peer may yet act, or data may be moving */
    EDGE_SATISFIED, /* every peer has done its part */
    EDGE_MAY_BLOCK, /* for good, if the library waits for the peer at all */
    EDGE_BLOCKS,    /* for good */
};

struct evaluation {
    enum edge_status status;
    int blocker;
};

/* A lock that is only requested is the last thing to blame, and the waiter the next to last. */
static int blame_for(const struct wait_edge *edge, const struct rank_state *peer) {
    if (peer == edge->waiter)
        return 2;
    const struct hold_fact *hold =
        edge->dependency->kind == DEPENDENCY_LOCK ? fact_body(conflicting_lock(edge, peer)) : NULL;
    return hold && !hold->has_returned ? 1 : 3;
}

/* Where the standard lets a call go on without a rank, any member that can move might free it. */
static struct evaluation evaluate_edge(const struct wait_edge *edge) {
    struct peer_set peers = peers_of(edge);
    bool all_known = peers.count > 0;
    int blocker = -1;
    int blame = 0;
    for (int i = 0; i < peers.count; i++) {
        int rank = peer_at(&peers, i);
        const struct rank_state *peer = rank_state_of(edge->snapshots, rank);
        enum dependency_status status =
            peer && peer->is_stuck ? status_of(edge, peer) : STATUS_UNKNOWN;
        if (status == STATUS_BLOCKS)
            return (struct evaluation){EDGE_BLOCKS, rank};
        all_known &= status != STATUS_UNKNOWN;
        if (status == STATUS_MAY_BLOCK && blame_for(edge, peer) > blame) {
            blame = blame_for(edge, peer);
            blocker = rank;
        }
    }
    if (all_known && blocker >= 0)
        return (struct evaluation){EDGE_MAY_BLOCK, blocker};
    /* An operation's request that has its lock is moving data. */
    bool moves_no_data = is_pairing(edge->dependency) ||
                         (edge->dependency->kind == DEPENDENCY_LOCK &&
                          call_category_of(edge->wait->site.call) != CATEGORY_COMPLETION);
    return (struct evaluation){all_known && moves_no_data ? EDGE_SATISFIED : EDGE_MAY_END, -1};
}

int blocker_of(const struct global_snapshot *snapshots, const struct rank_state *waiter,
               const struct wait_fact *wait) {
    if (wait->mode == POLLS)
        return -1;
    int blocker = -1;
    bool may_end = false;
    FOR_EACH_DEPENDENCY (each, wait) {
        struct evaluation evaluation =
            evaluate_edge(&(struct wait_edge){snapshots, waiter, wait, each});
        if (evaluation.status == EDGE_BLOCKS && wait->mode == NEEDS_ALL)
            return evaluation.blocker;
        may_end |=
            wait->mode == NEEDS_ALL ? evaluation.status == EDGE_MAY_END : evaluation.blocker < 0;
        if (evaluation.blocker >= 0 && (blocker < 0 || blocker == waiter->snapshot->rank))
            blocker = evaluation.blocker;
    }
    return may_end ? -1 : blocker;
}

bool wait_is_on_window(const struct wait_fact *wait) {
    FOR_EACH_DEPENDENCY (each, wait)
        if (each->kind >= DEPENDENCY_WINDOW_COLLECTIVE ||
            (each->kind == DEPENDENCY_COLLECTIVE &&
             call_category_of(each->call) == CATEGORY_CREATION))
            return true;
    return false;
}

void wait_graph_mark_stalled(struct global_snapshot *snapshots) {
    FOR_EACH_STATE (waiter, snapshots)
        waiter->is_stuck = waiter->snapshot->position_hash && rank_state_wait(waiter, 0);
}

static bool might_move(const struct global_snapshot *snapshots, const struct rank_state *waiter) {
    FOR_EACH_WAIT (wait, waiter)
        if (blocker_of(snapshots, waiter, wait) < 0)
            return true;
    return false;
}

bool wait_graph_reduce(struct global_snapshot *snapshots) {
    bool any_in_rma = false;
    for (bool changed = true; changed;) {
        changed = any_in_rma = false;
        FOR_EACH_STATE (waiter, snapshots) {
            if (waiter->is_stuck && might_move(snapshots, waiter)) {
                waiter->is_stuck = false;
                changed = true;
            }
            any_in_rma |= waiter->is_stuck && waiter->snapshot->is_in_rma;
        }
    }
    return any_in_rma;
}
