#include "checker/deadlock/wait_wording.h"

#include "checker/matching/mismatches.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { ERRANDS_SHOWN = 3 };

static PRINTF(2, 3) void add(struct party *party, const char *format, ...) {
    size_t length = strlen(party->detail);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(party->detail + length, sizeof party->detail - length, format, arguments);
    va_end(arguments);
}

/* The peers that are most surely behind with their part, and how surely. */
struct debtors {
    struct group_brief ranks;
    bool are_known;
};

static struct debtors debtors_of(const struct claim *claim) {
    struct group_brief lists[STANDING_OWES + 1] = {{0}};
    struct audience audience = audience_of(claim);
    for (int i = 0; i < audience.count; i++) {
        int rank = audience_at(&audience, i);
        const struct actor *peer = scene_actor(claim->scene, rank);
        struct group_brief *list = &lists[peer ? standing_of(claim, peer) : STANDING_UNKNOWN];
        if (peer == claim->actor && audience.count > 1)
            continue;
        if (list->count < GROUP_SHOWN)
            list->ranks[list->count] = rank;
        list->count++;
    }
    for (enum standing standing = STANDING_OWES; standing >= STANDING_MAY_OWE; standing--)
        if (lists[standing].count > 0)
            return (struct debtors){lists[standing], true};
    return (struct debtors){lists[STANDING_UNKNOWN], false};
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

static void add_message(struct party *party, const struct errand *errand) {
    bool sends = errand->kind == ERRAND_SEND || errand->kind == ERRAND_SYNCHRONOUS;
    add(party, sends ? "%s to receive a message" : "a message from %s",
        errand->peer == ANY_PEER ? "any rank" : name_target(errand->peer).text);
    if (errand->tag != ANY_TAG)
        add(party, " with tag %d", errand->tag);
}

static void add_collective(struct party *party, const struct errand *errand,
                           const struct debtors *debtors) {
    add(party, "%s%s to call %s", debtors->are_known || debtors->ranks.count == 1 ? "" : "some of ",
        name_ranks(&debtors->ranks).text, call_name(errand->call));
    if (errand->kind == ERRAND_COLLECTIVE)
        add(party, " on this communicator");
}

static void add_lock(struct party *party, const struct claim *claim,
                     const struct debtors *debtors) {
    const struct errand *errand = claim->errand;
    add(party, "%s lock on %s", errand->tag ? "an exclusive" : "a shared",
        name_lock_target(errand->peer).text);
    if (debtors->are_known) {
        const struct hold_fact *hold =
            fact_body(obstacle_of(claim, scene_actor(claim->scene, debtors->ranks.ranks[0])));
        add(party, ", %s by %s", hold && hold->has_returned ? "held" : "also wanted",
            name_ranks(&debtors->ranks).text);
    } else if (claim->wait->site.call != CALL_Win_lock &&
               claim->wait->site.call != CALL_Win_lock_all) {
        add(party, ", or for data to move");
    }
}

static void add_pairing(struct party *party, const struct claim *claim) {
    const struct errand *errand = claim->errand;
    const struct actor *peer = scene_actor(claim->scene, errand->peer);
    const struct window_fact *window =
        peer ? actor_find(peer, FACT_WINDOW, errand->subject, 0) : NULL;
    bool needs_post = errand->kind == ERRAND_POST;
    add(party, "rank %d to %s", errand->peer,
        needs_post ? "post to it" : "complete an epoch towards it");
    if (errand->mark > 1)
        add(party, ", for their epoch %" PRIu64, errand->mark);
    if (!window)
        return;
    const struct group_brief *latest = &window->latest[needs_post ? SIDE_POST : SIDE_START].group;
    add(party, " (that rank has %s %s %s)", latest->count > 0 ? "last" : "never",
        needs_post ? "posted to" : "started towards",
        latest->count > 0 ? name_brief(latest).text : "any");
}

static void add_errand(struct party *party, const struct claim *claim,
                       const struct debtors *debtors) {
    switch (claim->errand->kind) {
    case ERRAND_UNSEEN:
        add(party, "something that rmaguard cannot follow");
        break;
    case ERRAND_COLLECTIVE:
    case ERRAND_MEETING:
    case ERRAND_FINALIZE:
        add_collective(party, claim->errand, debtors);
        break;
    case ERRAND_POST:
    case ERRAND_COMPLETE:
        add_pairing(party, claim);
        break;
    case ERRAND_LOCK:
        add_lock(party, claim, debtors);
        break;
    case ERRAND_GATE:
        add(party, "another thread of this rank to give up its lock on %s",
            name_lock_target(claim->errand->peer).text);
        party->names_thread = true;
        break;
    default:
        add_message(party, claim->errand);
    }
}

/* Returns how many there are. */
static unsigned add_errands(struct party *party, struct claim claim, bool known_ones) {
    const struct wait_fact *wait = claim.wait;
    unsigned count = 0;
    for (claim.errand = wait->errands; claim.errand < wait->errands + wait->errand_count;
         claim.errand++) {
        struct debtors debtors = debtors_of(&claim);
        if (debtors.are_known != known_ones ||
            (debtors.ranks.count == 0 && claim.errand->kind != ERRAND_UNSEEN) ||
            ++count > ERRANDS_SHOWN)
            continue;
        add(party, "%s",
            count == 1                               ? ""
            : wait->mode == NEEDS_ANY || !known_ones ? ", or "
                                                     : ", and ");
        add_errand(party, &claim, &debtors);
    }
    if (count > ERRANDS_SHOWN)
        add(party, ", %s %u more", known_ones ? "and" : "or", count - ERRANDS_SHOWN);
    return count;
}

static bool has_several_windows(const struct actor *actor) {
    size_t second = actor_seek(actor, FACT_WINDOW, 0, 0) + 1;
    return second < actor->fact_count && actor->facts[second]->kind == FACT_WINDOW;
}

static void add_window_name(struct party *party, const struct party_list *list, size_t index) {
    if (*list->windows[index].fact->name)
        add(party, "window \"%s\"", list->windows[index].fact->name);
    else
        add(party, "window %c", (char)('A' + index));
}

static void add_window(struct party_list *list, struct party *party, const struct actor *actor,
                       uint64_t id) {
    const struct window_fact *window = actor_find(actor, FACT_WINDOW, id, 0);
    size_t index = 0;
    while (index < list->window_count && list->windows[index].id != id)
        index++;
    if (!window || index == WINDOWS_LISTED)
        return;
    if (index == list->window_count)
        list->windows[list->window_count++] = (struct listed_window){id, window, false};
    if (!*window->name && !has_several_windows(actor))
        return;
    list->windows[index].is_mentioned = true;
    add(party, "; on ");
    add_window_name(party, list, index);
}

struct party *list_party(struct party_list *list, struct party party) {
    static struct party overflow;
    struct party *place =
        list->count < MAX_PARTIES - WINDOWS_LISTED ? &list->parties[list->count++] : &overflow;
    list->is_cut |= place == &overflow;
    *place = party;
    return place;
}

struct party *list_wait(struct party_list *list, const struct scene *scene,
                        const struct actor *actor, const struct wait_fact *wait) {
    struct party *party = list_party(list, (struct party){.role = "wait",
                                                          .site = wait->site,
                                                          .callers = wait->callers,
                                                          .caller_count = wait->caller_count,
                                                          .names_thread = actor_wait(actor, 1)});
    add(party, wait->mode == POLLS ? "polls for " : "waits for ");
    struct claim claim = {scene, actor, wait, NULL};
    if (!add_errands(party, claim, true) && !add_errands(party, claim, false))
        add(party, "the library alone: the other ranks have done their part");
    const struct errand *first = &wait->errands[0];
    const struct window_fact *window = actor_find(actor, FACT_WINDOW, first->subject, 0);
    bool posts = first->kind == ERRAND_COMPLETE;
    if (window && (posts || first->kind == ERRAND_POST))
        add(party, "; its own %s group is %s", posts ? "post" : "start",
            name_brief(&window->latest[posts ? SIDE_POST : SIDE_START].group).text);
    add_window(list, party, actor, first->subject);
    return party;
}

void list_hold(struct party_list *list, const struct actor *actor, const struct fact *fact) {
    const struct hold_fact *hold = fact_body(fact);
    const struct wait_fact *wait = actor_wait(actor, 0);
    if (!hold->has_returned)
        return;
    struct party party = {
        .role = "holder",
        .what = "lock taken by",
        .site = hold->site,
        .names_thread = wait && (wait->site.thread != hold->site.thread || actor_wait(actor, 1))};
    add(&party, "has %s locked, %s", name_lock_target(fact->peer).text,
        hold->exclusive ? "exclusively" : "shared");
    add_window(list, &party, actor, fact->subject);
    for (size_t i = 0; i < list->count; i++)
        if (list->parties[i].site.rank == party.site.rank &&
            list->parties[i].site.offset == party.site.offset &&
            strcmp(list->parties[i].detail, party.detail) == 0)
            return;
    list_party(list, party);
}

void list_actor(struct party_list *list, const struct scene *scene, const struct actor *actor) {
    enum { HOLDS_SHOWN = 4 };
    FOR_EACH_WAIT (wait, actor)
        list_wait(list, scene, actor, wait);
    size_t first = actor_seek(actor, FACT_HOLD, 0, ANY_PEER);
    for (size_t i = first;
         i < actor->fact_count && i < first + HOLDS_SHOWN && actor->facts[i]->kind == FACT_HOLD;
         i++)
        list_hold(list, actor, actor->facts[i]);
}

void list_windows(struct party_list *list) {
    for (size_t i = 0; i < list->window_count; i++) {
        struct party *party = &list->parties[list->count++];
        *party = (struct party){
            .role = "window", .what = "window created by", .site = list->windows[i].fact->created};
        if (!list->windows[i].is_mentioned)
            continue;
        add(party, "this is ");
        add_window_name(party, list, i);
    }
}
