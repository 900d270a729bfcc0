#include "checker/deadlock/wait_wording.h"

#include "os/clock.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { DEPENDENCIES_SHOWN = 3 };

static PRINTF(2, 3) void add(struct related_location *location, const char *format, ...) {
    size_t length = strlen(location->detail);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(location->detail + length, sizeof location->detail - length, format, arguments);
    va_end(arguments);
}

/* The peers that are most surely behind with their part. */
struct blockers {
    struct group_brief ranks;
    bool are_known;
};

static struct blockers blockers_of(const struct wait_edge *edge) {
    struct group_brief lists[STATUS_BLOCKS + 1] = {{0}};
    struct peer_set peers = peers_of(edge);
    for (int i = 0; i < peers.count; i++) {
        int rank = peer_at(&peers, i);
        const struct rank_state *peer = rank_state_of(edge->snapshots, rank);
        struct group_brief *list = &lists[peer ? status_of(edge, peer) : STATUS_UNKNOWN];
        if (peer == edge->waiter && peers.count > 1)
            continue;
        if (list->count < GROUP_SHOWN)
            list->ranks[list->count] = rank;
        list->count++;
    }
    for (enum dependency_status status = STATUS_BLOCKS; status >= STATUS_MAY_BLOCK; status--)
        if (lists[status].count > 0)
            return (struct blockers){lists[status], true};
    return (struct blockers){lists[STATUS_UNKNOWN], false};
}

static struct phrase name_ranks(const struct group_brief *ranks) {
    struct phrase phrase;
    if (ranks->count == 1)
        return name_target(ranks->ranks[0]);
    snprintf(phrase.text, sizeof phrase.text, "ranks %.80s", name_brief(ranks).text);
    return phrase;
}

static struct phrase name_lock_target(int peer) {
    return name_locked(peer == ANY_PEER ? ALL_TARGETS : peer);
}

static void add_message(struct related_location *location,
                        const struct wait_dependency *dependency) {
    bool sends = dependency->kind == DEPENDENCY_SEND || dependency->kind == DEPENDENCY_SYNCHRONOUS;
    add(location, sends ? "%s to receive a message" : "a message from %s",
        dependency->peer == ANY_PEER ? "any rank" : name_target(dependency->peer).text);
    if (dependency->tag != ANY_TAG)
        add(location, " with tag %d", dependency->tag);
}

static void add_lock(struct related_location *location, const struct wait_edge *edge,
                     const struct blockers *blockers) {
    const struct wait_dependency *dependency = edge->dependency;
    add(location, "%s lock on %s", dependency->tag ? "an exclusive" : "a shared",
        name_lock_target(dependency->peer).text);
    if (blockers->are_known) {
        const struct hold_fact *hold = fact_body(
            conflicting_lock(edge, rank_state_of(edge->snapshots, blockers->ranks.ranks[0])));
        add(location, ", %s by %s", hold && hold->has_returned ? "held" : "also wanted",
            name_ranks(&blockers->ranks).text);
    } else if (edge->wait->site.call != CALL_Win_lock &&
               edge->wait->site.call != CALL_Win_lock_all) {
        add(location, ", or for data to move");
    }
}

static void add_pairing(struct related_location *location, const struct wait_edge *edge) {
    const struct wait_dependency *dependency = edge->dependency;
    const struct window_fact *window =
        window_fact_of(rank_state_of(edge->snapshots, dependency->peer), dependency->subject);
    bool needs_post = dependency->kind == DEPENDENCY_POST;
    add(location, "rank %d to %s", dependency->peer,
        needs_post ? "post to it" : "complete an epoch towards it");
    if (dependency->mark > 1)
        add(location, ", for their epoch %" PRIu64, dependency->mark);
    if (!window)
        return;
    const struct group_brief *latest = &window->latest[opposite(side_of(dependency))].group;
    add(location, " (that rank has %s %s %s)", latest->count > 0 ? "last" : "never",
        needs_post ? "posted to" : "started towards",
        latest->count > 0 ? name_brief(latest).text : "any");
}

static void add_dependency(struct related_location *location, const struct wait_edge *edge,
                           const struct blockers *blockers) {
    switch (edge->dependency->kind) {
    case DEPENDENCY_UNSEEN:
        add(location, "something that rmaguard cannot follow");
        break;
    case DEPENDENCY_COLLECTIVE:
    case DEPENDENCY_WINDOW_COLLECTIVE:
    case DEPENDENCY_FINALIZE:
        add(location, "%s%s to call %s%s",
            blockers->are_known || blockers->ranks.count == 1 ? "" : "some of ",
            name_ranks(&blockers->ranks).text, call_name(edge->dependency->call),
            edge->dependency->kind == DEPENDENCY_COLLECTIVE ? " on this communicator" : "");
        break;
    case DEPENDENCY_POST:
    case DEPENDENCY_COMPLETE:
        add_pairing(location, edge);
        break;
    case DEPENDENCY_LOCK:
        add_lock(location, edge, blockers);
        break;
    case DEPENDENCY_SERIALISER:
        add(location, "another thread of this rank to give up its lock on %s",
            name_lock_target(edge->dependency->peer).text);
        location->names_thread = true;
        break;
    default:
        add_message(location, edge->dependency);
    }
}

/* Adds the dependencies whose blockers are known, or the others. Returns how many there are. */
static unsigned add_dependencies(struct related_location *location, struct wait_edge edge,
                                 bool known_ones) {
    const char *separator = edge.wait->mode == NEEDS_ANY || !known_ones ? ", or " : ", and ";
    unsigned count = 0;
    FOR_EACH_DEPENDENCY (each, edge.wait) {
        edge.dependency = each;
        struct blockers blockers = blockers_of(&edge);
        if (blockers.are_known != known_ones ||
            (blockers.ranks.count == 0 && each->kind != DEPENDENCY_UNSEEN) ||
            ++count > DEPENDENCIES_SHOWN)
            continue;
        add(location, "%s", count > 1 ? separator : "");
        add_dependency(location, &edge, &blockers);
    }
    if (count > DEPENDENCIES_SHOWN)
        add(location, ", %s %u more", known_ones ? "and" : "or", count - DEPENDENCIES_SHOWN);
    return count;
}

static void add_window_name(struct related_location *location, const struct location_list *list,
                            size_t index) {
    if (*list->windows[index].fact->label.name)
        add(location, "window \"%s\"", list->windows[index].fact->label.name);
    else
        add(location, "window %c", (char)('A' + index));
}

static void add_window(struct location_list *list, struct related_location *location,
                       const struct rank_state *waiter, uint64_t id) {
    const struct window_fact *window = window_fact_of(waiter, id);
    size_t index = 0;
    while (index < list->window_count && list->windows[index].id != id)
        index++;
    if (!window || index == WINDOWS_LISTED)
        return;
    if (index == list->window_count)
        list->windows[list->window_count++] = (struct listed_window){id, window, false};
    const struct fact *const *first = rank_state_seek(waiter, FACT_WINDOW, 0, 0);
    bool has_several = first[1] && first[1]->kind == FACT_WINDOW;
    if (!*window->label.name && !has_several)
        return;
    list->windows[index].is_mentioned = true;
    add(location, "; on ");
    add_window_name(location, list, index);
}

struct related_location *list_location(struct location_list *list,
                                       struct related_location location) {
    static struct related_location overflow;
    struct related_location *place =
        list->count < MAX_LOCATIONS - WINDOWS_LISTED ? &list->locations[list->count++] : &overflow;
    list->is_cut |= place == &overflow;
    *place = location;
    return place;
}

/* Returns whether the wait is a passive one with no holder, for a target that is outside MPI. */
static bool add_absent_target(struct related_location *location, struct wait_edge edge) {
    int absent = -1;
    FOR_EACH_DEPENDENCY (each, edge.wait) {
        edge.dependency = each;
        if (each->kind != DEPENDENCY_LOCK || blockers_of(&edge).are_known)
            return false;
        struct peer_set peers = peers_of(&edge);
        for (int i = 0; i < peers.count; i++) {
            const int rank = peer_at(&peers, i);
            const struct rank_state *peer = rank_state_of(edge.snapshots, rank);
            if ((each->peer == rank || each->peer == ANY_PEER) && peer &&
                peer->snapshot->outside_ns >= SECOND)
                absent = rank;
        }
    }
    if (absent >= 0)
        add(location, "rank %d, which has been outside MPI for over %" PRIu64 " s", absent,
            rank_state_of(edge.snapshots, absent)->snapshot->outside_ns / SECOND);
    return absent >= 0;
}

struct related_location *list_wait(struct location_list *list,
                                   const struct global_snapshot *snapshots,
                                   const struct rank_state *waiter, const struct wait_fact *wait) {
    struct related_location *location = list_location(
        list, (struct related_location){
                  .role = "wait", .site = wait->site, .names_thread = rank_state_wait(waiter, 1)});
    add(location, wait->mode == POLLS ? "polls for " : "waits for ");
    struct wait_edge edge = {snapshots, waiter, wait, NULL};
    if (add_absent_target(location, edge))
        list->needs_progress = true;
    else if (!add_dependencies(location, edge, true) && !add_dependencies(location, edge, false))
        add(location, "the library alone: the other ranks have done their part");
    const struct wait_dependency *first = &wait->dependencies[0];
    const struct window_fact *window = window_fact_of(waiter, first->subject);
    if (window && is_pairing(first))
        add(location, "; its own %s group is %s", side_of(first) == SIDE_POST ? "post" : "start",
            name_brief(&window->latest[side_of(first)].group).text);
    add_window(list, location, waiter, first->subject);
    return location;
}

void list_hold(struct location_list *list, const struct rank_state *holder,
               const struct fact *fact) {
    const struct hold_fact *hold = fact_body(fact);
    const struct wait_fact *wait = rank_state_wait(holder, 0);
    if (!hold->has_returned)
        return;
    struct related_location location = {
        .role = "holder",
        .what = "lock taken by",
        .site = hold->site,
        .names_thread =
            wait && (wait->site.thread != hold->site.thread || rank_state_wait(holder, 1))};
    add(&location, "has %s locked, %s", name_lock_target(fact->peer).text,
        hold->exclusive ? "exclusively" : "shared");
    add_window(list, &location, holder, fact->subject);
    for (size_t i = 0; i < list->count; i++)
        if (list->locations[i].site.rank == location.site.rank &&
            list->locations[i].site.offset == location.site.offset &&
            strcmp(list->locations[i].detail, location.detail) == 0)
            return;
    list_location(list, location);
}

static bool is_same_cell(const struct fact *fact, const struct cell_fact *cell) {
    const struct cell_fact *other = fact_body(fact);
    return other->target == cell->target && other->displacement == cell->displacement &&
           other->value == cell->value;
}

static bool reads_too(const struct rank_state *state, const struct fact *poll) {
    FOR_EACH_FACT (fact, state, FACT_POLL, poll->subject)
        if (is_same_cell(fact, fact_body(poll)))
            return true;
    return false;
}

static void list_writer(struct location_list *list, const struct cell_fact *swap) {
    struct related_location location = {.role = "holder", .site = swap->site};
    add(&location, "last offered %" PRId64 " for that place of rank %d", swap->value, swap->target);
    for (size_t i = 0; i < list->count; i++)
        if (list->locations[i].site.rank == location.site.rank &&
            strcmp(list->locations[i].detail, location.detail) == 0)
            return;
    list_location(list, location);
}

static void list_poll(struct location_list *list, const struct global_snapshot *snapshots,
                      const struct rank_state *poller, const struct fact *fact) {
    enum { WRITERS_SHOWN = 2 };
    const struct cell_fact *poll = fact_body(fact);
    struct related_location *location =
        list_location(list, (struct related_location){.role = "wait", .site = poll->site});
    if (poll->target == ANY_PEER)
        add(location, "polls the window's memory, and makes no operation");
    else
        add(location, "polls rank %d at displacement %" PRId64 ", and keeps reading %" PRId64,
            poll->target, poll->displacement, poll->value);
    add_window(list, location, poller, fact->subject);
    int writers = 0;
    FOR_EACH_STATE (state, snapshots)
        FOR_EACH_FACT (swap, state, FACT_SWAP, fact->subject)
            if (is_same_cell(swap, poll) && !reads_too(state, fact) && writers++ < WRITERS_SHOWN)
                list_writer(list, fact_body(swap));
}

void list_rank_state(struct location_list *list, const struct global_snapshot *snapshots,
                     const struct rank_state *waiter) {
    enum { HOLDS_SHOWN = 4 };
    FOR_EACH_WAIT (wait, waiter)
        list_wait(list, snapshots, waiter, wait);
    FOR_EACH_FACT (poll, waiter, FACT_POLL, 0)
        list_poll(list, snapshots, waiter, poll);
    int holds = 0;
    FOR_EACH_FACT (hold, waiter, FACT_HOLD, 0)
        if (holds++ < HOLDS_SHOWN)
            list_hold(list, waiter, hold);
}

void list_windows(struct location_list *list) {
    for (size_t i = 0; i < list->window_count; i++) {
        struct related_location *location = &list->locations[list->count++];
        *location = (struct related_location){.role = "window",
                                              .what = "window created by",
                                              .site = list->windows[i].fact->label.created};
        if (!list->windows[i].is_mentioned)
            continue;
        add(location, "this is ");
        add_window_name(location, list, i);
    }
}
