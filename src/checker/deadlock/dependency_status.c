#include "checker/deadlock/dependency_status.h"

#include "state/locks.h"

struct audience audience_of(const struct claim *claim) {
    const struct errand *errand = claim->errand;
    switch (errand->kind) {
    case ERRAND_UNSEEN:
        return (struct audience){0};
    case ERRAND_FINALIZE:
        return (struct audience){.count = claim->scene->ranks};
    case ERRAND_GATE:
        return (struct audience){.first = claim->actor->snapshot->rank, .count = 1};
    case ERRAND_COLLECTIVE:
    case ERRAND_MEETING:
    case ERRAND_LOCK:
        break;
    default:
        if (errand->peer != ANY_PEER)
            return (struct audience){.first = errand->peer, .count = 1};
    }
    const struct roster_fact *roster = actor_find(claim->actor, FACT_ROSTER, errand->subject, 0);
    return (struct audience){.roster = roster, .count = roster ? roster->count : 0};
}

const struct errand *errand_of(const struct actor *peer, enum errand_kind kind, uint64_t subject,
                               const struct wait_fact **found) {
    FOR_EACH_WAIT (wait, peer) {
        for (uint32_t i = 0; i < wait->errand_count; i++) {
            if (wait->errands[i].kind == kind && wait->errands[i].subject == subject) {
                *found = wait;
                return &wait->errands[i];
            }
        }
    }
    return NULL;
}

/* NULL if its counts cannot be trusted. */
static const struct flow_fact *flow_between(const struct actor *actor, const struct actor *peer) {
    static const struct flow_fact silence;
    const struct flow_fact *flow = actor_find(actor, FACT_FLOW, 0, peer->snapshot->rank);
    if (actor->snapshot->doubts_traffic || (flow && flow->doubted))
        return NULL;
    return flow ? flow : &silence;
}

static bool is_balanced(const struct errand *errand, const struct flow_fact *own,
                        const struct flow_fact *theirs) {
    for (unsigned lane = 0; lane < LANES; lane++)
        if ((errand->tag == ANY_TAG || lane == envelope_lane(errand->subject, errand->tag)) &&
            own->sums[INCOMING][lane] != theirs->sums[OUTGOING][lane])
            return false;
    return true;
}

static enum standing of_message(const struct claim *claim, const struct actor *peer) {
    const struct errand *errand = claim->errand;
    const struct flow_fact *own = flow_between(claim->actor, peer);
    const struct flow_fact *theirs = flow_between(peer, claim->actor);
    if (!own || !theirs)
        return STANDING_UNKNOWN;
    /* Any one of its senders would do, so none owes it alone. */
    if (errand->kind == ERRAND_WILDCARD && is_balanced(errand, own, theirs))
        return errand->peer == ANY_PEER ? STANDING_MAY_OWE : STANDING_OWES;
    bool receives = errand->kind == ERRAND_RECEIVE;
    uint64_t sum =
        theirs->sums[receives ? OUTGOING : INCOMING][envelope_lane(errand->subject, errand->tag)];
    if (errand->kind == ERRAND_WILDCARD || (!receives && peer->snapshot->has_loose_receives) ||
        !mark_is_unanswered(errand->mark, sum, errand->subject, errand->tag))
        return STANDING_UNKNOWN;
    return errand->kind == ERRAND_SEND ? STANDING_MAY_OWE : STANDING_OWES;
}

/* Those whose result on each rank depends on every other's call. */
static bool needs_every_member(enum call call) {
    switch (call_without_large_count(call)) {
    case CALL_Barrier:
    case CALL_Ibarrier:
    case CALL_Allreduce:
    case CALL_Iallreduce:
    case CALL_Allgather:
    case CALL_Iallgather:
    case CALL_Alltoall:
    case CALL_Ialltoall:
    case CALL_Comm_split:
        return true;
    default:
        return false;
    }
}

static enum standing of_collective(const struct claim *claim, const struct actor *peer) {
    const struct errand *errand = claim->errand;
    const struct comm_fact *comm = actor_find(peer, FACT_COMM, errand->subject, 0);
    if (!comm)
        return STANDING_UNKNOWN;
    if (comm->entered < errand->mark)
        return needs_every_member(errand->call) ? STANDING_OWES : STANDING_MAY_OWE;
    const struct wait_fact *wait = NULL;
    const struct errand *theirs = errand_of(peer, ERRAND_COLLECTIVE, errand->subject, &wait);
    bool is_in_another =
        theirs && theirs->mark == errand->mark &&
        call_without_large_count(theirs->call) != call_without_large_count(errand->call);
    return is_in_another ? STANDING_MAY_OWE : STANDING_DONE;
}

static int meeting_at(const struct window_fact *window, uint64_t number) {
    uint64_t age = window ? window->meetings - number : UINT64_MAX;
    if (age >= MEETINGS_REMEMBERED)
        return -1;
    return (int)(window->meeting_history >> age * MEETING_BITS) & ((1 << MEETING_BITS) - 1);
}

int meeting_of(const struct claim *claim, const struct actor *peer) {
    return meeting_at(actor_find(peer, FACT_WINDOW, claim->errand->subject, 0),
                      claim->errand->mark);
}

/* After a disagreement the library's own calls are out of step, whatever the counts say. */
static enum standing of_meeting(const struct claim *claim, const struct actor *peer) {
    const struct errand *errand = claim->errand;
    const struct window_fact *own = actor_find(claim->actor, FACT_WINDOW, errand->subject, 0);
    const struct window_fact *theirs = actor_find(peer, FACT_WINDOW, errand->subject, 0);
    if (!theirs)
        return STANDING_UNKNOWN;
    if (theirs->meetings < errand->mark)
        return STANDING_MAY_OWE;
    for (uint64_t number = errand->mark;
         meeting_at(own, number) > 0 && meeting_at(theirs, number) > 0; number--)
        if (meeting_at(own, number) != meeting_at(theirs, number))
            return STANDING_MAY_OWE;
    return STANDING_DONE;
}

bool nocheck_differs(const struct claim *claim, const struct actor *peer) {
    const struct errand *errand = claim->errand;
    enum side side = errand->kind == ERRAND_POST ? SIDE_START : SIDE_POST;
    const struct pair_fact *own =
        actor_find(claim->actor, FACT_PAIR, errand->subject, errand->peer);
    const struct pair_fact *theirs =
        actor_find(peer, FACT_PAIR, errand->subject, claim->actor->snapshot->rank);
    uint64_t age = theirs ? theirs->latest[opposite(side)].number - errand->mark : UINT64_MAX;
    return own && age < NOCHECKS_REMEMBERED &&
           (theirs->nochecks[opposite(side)] >> age & 1) != (own->nochecks[side] & 1);
}

static enum standing of_pairing(const struct claim *claim, const struct actor *peer) {
    const struct errand *errand = claim->errand;
    if (!actor_find(peer, FACT_WINDOW, errand->subject, 0))
        return STANDING_UNKNOWN;
    const struct pair_fact *pair =
        actor_find(peer, FACT_PAIR, errand->subject, claim->actor->snapshot->rank);
    if (errand->kind == ERRAND_COMPLETE) {
        if (!pair || pair->latest[SIDE_START].number - pair->is_open[SIDE_START] < errand->mark)
            return STANDING_OWES;
    } else if (!pair || pair->latest[SIDE_POST].number < errand->mark) {
        /* A start moves no data, so one that does not return is waiting for its posts. */
        return claim->wait->site.call == CALL_Win_start && !errand->tag ? STANDING_OWES
                                                                        : STANDING_MAY_OWE;
    }
    return nocheck_differs(claim, peer) ? STANDING_MAY_OWE : STANDING_DONE;
}

static bool targets_meet(int one, int other) {
    return one == other || one == ANY_PEER || other == ANY_PEER;
}

static bool waits_for_lock(const struct actor *peer, uint64_t window, int target) {
    FOR_EACH_WAIT (wait, peer)
        for (const struct errand *each = wait->errands; each < wait->errands + wait->errand_count;
             each++)
            if (each->kind == ERRAND_LOCK && each->subject == window && each->mark != GRANT_SEEN &&
                targets_meet(each->peer, target))
                return true;
    return false;
}

/* A library may return from a lock that it has only asked for, and block in any later call. So a
 * call that moves data may as well be the holder's, and slow. */
static enum standing of_hold(const struct claim *claim, const struct actor *peer,
                             const struct fact *fact) {
    const struct errand *errand = claim->errand;
    const struct hold_fact *hold = fact_body(fact);
    if (!targets_meet(fact->peer, errand->peer) || !(hold->exclusive || errand->tag))
        return STANDING_DONE;
    enum call call = claim->wait->site.call;
    if (call == CALL_Win_lock || call == CALL_Win_lock_all) {
        const struct window_fact *window =
            actor_find(claim->actor, FACT_WINDOW, errand->subject, 0);
        /* Where this lock waits for its grant, the other's did too. One's own window always does.
         */
        bool all_wait = window && !window->mixes_locks && errand->peer != ANY_PEER &&
                        errand->peer != claim->actor->snapshot->rank;
        bool is_held = hold->has_returned && (all_wait || hold->grant == GRANT_SEEN);
        return is_held ? STANDING_OWES : STANDING_MAY_OWE;
    }
    if (!hold->has_returned || (errand->mark != GRANT_UNKNOWN && hold->grant <= errand->mark))
        return STANDING_DONE;
    if (hold->grant == GRANT_SEEN)
        return errand->peer != ANY_PEER && claim->wait->errand_count == 1 ? STANDING_OWES
                                                                          : STANDING_MAY_OWE;
    int contested = fact->peer == ANY_PEER ? errand->peer : fact->peer;
    return waits_for_lock(peer, errand->subject, contested) ? STANDING_DONE : STANDING_MAY_OWE;
}

const struct fact *obstacle_of(const struct claim *claim, const struct actor *peer) {
    const struct fact *worst = NULL;
    for (size_t i = actor_seek(peer, FACT_HOLD, claim->errand->subject, ANY_PEER);
         peer != claim->actor && i < peer->fact_count && peer->facts[i]->kind == FACT_HOLD &&
         peer->facts[i]->subject == claim->errand->subject;
         i++)
        if (of_hold(claim, peer, peer->facts[i]) >
            (worst ? of_hold(claim, peer, worst) : STANDING_DONE))
            worst = peer->facts[i];
    return worst;
}

enum standing standing_of(const struct claim *claim, const struct actor *peer) {
    const struct wait_fact *wait = NULL;
    const struct fact *obstacle = NULL;
    switch (claim->errand->kind) {
    case ERRAND_SEND:
    case ERRAND_SYNCHRONOUS:
    case ERRAND_RECEIVE:
    case ERRAND_WILDCARD:
        return of_message(claim, peer);
    case ERRAND_COLLECTIVE:
        return of_collective(claim, peer);
    case ERRAND_FINALIZE:
        return errand_of(peer, ERRAND_FINALIZE, 0, &wait) ? STANDING_DONE : STANDING_OWES;
    case ERRAND_MEETING:
        return of_meeting(claim, peer);
    case ERRAND_POST:
    case ERRAND_COMPLETE:
        return of_pairing(claim, peer);
    case ERRAND_LOCK:
        obstacle = obstacle_of(claim, peer);
        return obstacle ? of_hold(claim, peer, obstacle) : STANDING_DONE;
    case ERRAND_GATE:
        return STANDING_OWES;
    default:
        return STANDING_UNKNOWN;
    }
}
