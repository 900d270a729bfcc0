#include "checker/deadlock/deadlock_report.h"

#include "checker/deadlock/wait_graph.h"
#include "checker/deadlock/wait_wording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINKS_IN_HEADLINE = 6, LINKS_SHOWN = MAX_LOCATIONS / 2 };

static const struct window_label *label_of(const struct rank_state *waiter, uint64_t id) {
    static const struct window_label unknown;
    const struct window_fact *window = window_fact_of(waiter, id);
    return window ? &window->label : &unknown;
}

/* Reports a start or post that can get no partner, whether or not the rank waits for it. */
static void examine_pair(const struct global_snapshot *snapshots, const struct rank_state *waiter,
                         const struct fact *fact) {
    const struct rank_state *peer = rank_state_of(snapshots, fact->peer);
    const struct window_fact *window = window_fact_of(peer, fact->subject);
    if (!window || !peer->is_stuck)
        return;
    /* The call after which the peer can neither start nor post on the window. */
    const struct portable_site *ending = finalize_call_of(peer);
    if (!ending && window->is_closed)
        ending = &window->collective_sites[0];
    const struct pair_fact *own = fact_body(fact);
    const struct pair_fact *theirs = pair_fact_of(peer, fact->subject, waiter);
    for (enum side side = 0; ending && side < SIDES; side++) {
        const struct remote_call *other =
            &(theirs ? theirs->latest : window->latest)[opposite(side)];
        if (other->number < own->latest[side].number)
            report_unmatched(*label_of(waiter, fact->subject), side, &own->latest[side], other,
                             ending);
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
    report_one_sided_nocheck(*label_of(edge->waiter, dependency->subject), &own->latest[side],
                             &other);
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
    report_disagreement(own->label, &one, &other, true);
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
                          : call_category_of(edge.dependency->call) == CATEGORY_CREATION) &&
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
        report_disagreement((struct window_label){0}, &(struct remote_call){.site = own->site},
                            &(struct remote_call){.site = theirs->site},
                            own->dependencies[0].subject == theirs->dependencies[0].subject);
}

/* The mismatches behind a deadlock, whose control messages no rank can read any more. */
static void report_causes(const struct global_snapshot *snapshots, const int *cycle,
                          size_t length) {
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

/* A lock or a pair says more of the cause than a collective call, and that more than a message. */
static int interest_of(const struct wait_fact *wait) {
    if (!wait_is_on_window(wait))
        return 0;
    return is_pairing(wait->dependencies) || wait->dependencies[0].kind == DEPENDENCY_LOCK ? 2 : 1;
}

static int interest_of_rank(const struct global_snapshot *snapshots, int rank) {
    int interest = -1;
    const struct rank_state *waiter = &snapshots->states[rank];
    FOR_EACH_WAIT (wait, waiter)
        if (waiter->is_stuck && interest_of(wait) > interest)
            interest = interest_of(wait);
    return interest;
}

/* The next rank in the cycle, through a thread that waits for another rank, if there is one. */
static int successor_of(const struct global_snapshot *snapshots, int rank) {
    int next = rank;
    int interest = -1;
    const struct rank_state *waiter = &snapshots->states[rank];
    FOR_EACH_WAIT (wait, waiter) {
        int blocker = blocker_of(snapshots, waiter, wait);
        if (blocker >= 0 && blocker != rank && interest_of(wait) > interest) {
            next = blocker;
            interest = interest_of(wait);
        }
    }
    return next;
}

/* Fills `cycle`, which has room for every rank, and returns its length. */
static size_t find_cycle(const struct global_snapshot *snapshots, int *cycle) {
    int rank = 0;
    for (int other = 1; other < snapshots->ranks; other++)
        if (interest_of_rank(snapshots, other) > interest_of_rank(snapshots, rank))
            rank = other;
    /* Each rank's successor, plus one, until one is met twice. */
    for (memset(cycle, 0, (size_t)snapshots->ranks * sizeof *cycle); !cycle[rank];
         rank = cycle[rank] - 1)
        cycle[rank] = successor_of(snapshots, rank) + 1;
    int first = rank;
    for (int other = cycle[rank] - 1; other != rank; other = cycle[other] - 1) {
        int gain = interest_of_rank(snapshots, other) - interest_of_rank(snapshots, first);
        if (gain > 0 || (gain == 0 && other < first))
            first = other;
    }
    size_t length = 0;
    for (rank = first; length == 0 || rank != first; rank = successor_of(snapshots, rank))
        cycle[length++] = rank;
    return length;
}

static void list_waits(struct location_list *list, const struct global_snapshot *snapshots,
                       int rank) {
    const struct rank_state *waiter = &snapshots->states[rank];
    for (int interest = 2; interest >= 0; interest--)
        FOR_EACH_WAIT (wait, waiter)
            if (interest_of(wait) == interest && list->count < LINKS_SHOWN)
                list_wait(list, snapshots, waiter, wait);
}

static void list_own_holds(struct location_list *list, const struct wait_edge *edge) {
    FOR_EACH_FACT (hold, edge->waiter, FACT_HOLD, edge->dependency->subject)
        if (targets_overlap(hold->peer, edge->dependency->peer))
            list_hold(list, edge->waiter, hold);
}

static void list_epoch(struct location_list *list, const struct wait_edge *edge) {
    const struct window_fact *window = window_fact_of(edge->waiter, edge->dependency->subject);
    enum side side = side_of(edge->dependency);
    if (window && edge->wait->site.call != CALL_Win_start)
        list_location(list, (struct related_location){.role = "epoch",
                                                      .what = "epoch opened by",
                                                      window->latest[side].site});
}

/* The locks that keep `waiter` waiting for `next`, and where its own epoch began. */
static void list_background(struct location_list *list, const struct global_snapshot *snapshots,
                            const struct rank_state *waiter, const struct rank_state *next) {
    FOR_EACH_WAIT (wait, waiter) {
        FOR_EACH_DEPENDENCY (each, wait) {
            struct wait_edge edge = {snapshots, waiter, wait, each};
            if (each->kind == DEPENDENCY_LOCK && conflicting_lock(&edge, next))
                list_hold(list, next, conflicting_lock(&edge, next));
            else if (each->kind == DEPENDENCY_SERIALISER)
                list_own_holds(list, &edge);
            else if (each == wait->dependencies && is_pairing(each))
                list_epoch(list, &edge);
        }
    }
}

static bool is_among(int rank, const int *ranks, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (ranks[i] == rank)
            return true;
    return false;
}

/* Returns how many ranks are stuck in all. */
static size_t list_bystanders(struct location_list *list, const struct global_snapshot *snapshots,
                              const int *cycle, size_t length) {
    enum { BYSTANDERS_SHOWN = 6 };
    size_t stuck = 0;
    int shown = 0;
    FOR_EACH_STATE (waiter, snapshots) {
        stuck += waiter->is_stuck;
        if (waiter->is_stuck && shown < BYSTANDERS_SHOWN &&
            !is_among(waiter->snapshot->rank, cycle, length)) {
            struct related_location *location =
                list_wait(list, snapshots, waiter, rank_state_wait(waiter, 0));
            location->role = "bystander";
            location->what = "also stuck in";
            location->site.stack = 0;
            shown++;
        }
    }
    return stuck;
}

static void write_headline(FILE *out, const int *cycle, size_t length, size_t stuck) {
    if (length == 1)
        fprintf(out, "rank %d waits for itself, or its threads for each other", cycle[0]);
    else
        fprintf(out, "rank %d waits for rank %d", cycle[0], cycle[1]);
    for (size_t i = 2; i <= length && i < LINKS_IN_HEADLINE; i++)
        fprintf(out, ", which waits for rank %d", cycle[i % length]);
    if (length >= LINKS_IN_HEADLINE)
        fprintf(out, ", and so on round a cycle of %zu", length);
    if (stuck > length)
        fprintf(out, "; %zu more rank%s stuck with them", stuck - length,
                stuck - length == 1 ? " is" : "s are");
}

static bool only_asks_for_locks(const struct rank_state *waiter) {
    FOR_EACH_WAIT (wait, waiter)
        if (wait->dependencies[0].kind != DEPENDENCY_LOCK)
            return false;
    FOR_EACH_FACT (hold, waiter, FACT_HOLD, 0)
        if (((const struct hold_fact *)fact_body(hold))->has_returned)
            return false;
    return true;
}

static const char *hint_for(const struct global_snapshot *snapshots, const int *cycle,
                            size_t length) {
    unsigned kinds = 0;
    bool all_only_ask = length > 0;
    for (size_t i = 0; i < length; i++) {
        all_only_ask &= only_asks_for_locks(&snapshots->states[cycle[i]]);
        FOR_EACH_WAIT (wait, &snapshots->states[cycle[i]])
            kinds |= 1U << wait->dependencies[0].kind;
    }
    if (all_only_ask)
        return "none of these ranks holds a lock, so the library may be at fault: MPICH grants "
               "MPI_Win_lock_all rank by rank; keep it apart from exclusive locks with a barrier";
    if (kinds & (1U << DEPENDENCY_LOCK | 1U << DEPENDENCY_SERIALISER))
        return "take locks in one order, and hold none across a call that waits for a rank or "
               "thread which needs it";
    if (kinds & (1U << DEPENDENCY_POST | 1U << DEPENDENCY_COMPLETE))
        return "post before start and complete before wait, and see that each start names exactly "
               "the ranks whose posts name it";
    return NULL;
}

void report_deadlock(const struct global_snapshot *snapshots) {
    static struct location_list list;
    memset(&list, 0, sizeof list);
    int *cycle = calloc((size_t)snapshots->ranks, sizeof *cycle);
    size_t length = cycle ? find_cycle(snapshots, cycle) : 0;
    report_causes(snapshots, cycle, length);
    for (size_t i = 0; i < length; i++)
        list_waits(&list, snapshots, cycle[i]);
    size_t waits = list.count;
    list.locations[0].role = "call";
    for (size_t i = 0; i < length && i < waits; i++)
        list_background(&list, snapshots, &snapshots->states[cycle[i]],
                        &snapshots->states[cycle[(i + 1) % length]]);
    size_t stuck = list_bystanders(&list, snapshots, cycle, length);
    list_windows(&list);

    char headline[512] = "ranks wait for each other";
    FILE *out = length ? fmemopen(headline, sizeof headline - 1, "w") : NULL;
    if (out) {
        write_headline(out, cycle, length, stuck);
        fclose(out);
    }
    struct cross_rank_finding cross_rank = {.locations = list.locations,
                                            .location_count = list.count,
                                            .telling_locations = waits,
                                            .ranks = cycle,
                                            .rank_count = length};
    report_finding(&(struct raw_finding){.rule = RULE_DEADLOCK,
                                         .cross_rank = &cross_rank,
                                         .window_name = list.window_count
                                                            ? list.windows[0].fact->label.name
                                                            : NULL,
                                         .hint = hint_for(snapshots, cycle, length)},
                   "deadlock: %s", headline);
    free(cycle);
}
