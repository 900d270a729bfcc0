#include "checker/wait_wording.h"

#include "checker/disputes.h"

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

/* Those who have not done their part; or, if none is known, those who may not have. */
static struct group_brief debtors_of(const struct claim *claim, bool *are_known) {
    struct group_brief lists[2] = {{0}};
    struct audience audience = audience_of(claim);
    for (int i = 0; i < audience.count; i++) {
        int rank = audience_at(&audience, i);
        const struct actor *peer = scene_actor(claim->scene, rank);
        enum standing standing = peer ? standing_of(claim, peer) : STANDING_UNKNOWN;
        struct group_brief *list = &lists[standing >= STANDING_MAY_OWE];
        if (standing == STANDING_DONE || (peer == claim->actor && audience.count > 1))
            continue;
        if (list->count < GROUP_SHOWN)
            list->ranks[list->count] = rank;
        list->count++;
    }
    *are_known = lists[1].count > 0;
    return lists[*are_known];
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

static void add_lock(struct party *party, const struct claim *claim,
                     const struct group_brief *holders) {
    const struct errand *errand = claim->errand;
    add(party, "%s lock on %s", errand->tag ? "an exclusive" : "a shared",
        name_lock_target(errand->peer).text);
    if (holders)
        add(party, ", behind %s", name_ranks(holders).text);
    else if (claim->wait->site.call != CALL_Win_lock && claim->wait->site.call != CALL_Win_lock_all)
        add(party, ", or for data to move");
}

static void add_pairing(struct party *party, const struct claim *claim) {
    const struct errand *errand = claim->errand;
    const struct actor *peer = scene_actor(claim->scene, errand->peer);
    const struct window_fact *window =
        peer ? actor_find(peer, FACT_WINDOW, errand->subject, 0) : NULL;
    enum side side = errand->kind == ERRAND_POST ? SIDE_POST : SIDE_START;
    add(party, "%s on rank %d", side == SIDE_POST ? "MPI_Win_post" : "MPI_Win_complete",
        errand->peer);
    if (window && window->latest[side].group.count > 0)
        add(party, " (whose latest %s group is %s)", side == SIDE_POST ? "post" : "start",
            name_brief(&window->latest[side].group).text);
    else if (window)
        add(party, " (which has not %s)", side == SIDE_POST ? "posted" : "started");
}

static void add_errand(struct party *party, const struct claim *claim,
                       const struct group_brief *debtors, bool are_known) {
    switch (claim->errand->kind) {
    case ERRAND_UNSEEN:
        add(party, "something that rmaguard cannot follow");
        break;
    case ERRAND_COLLECTIVE:
    case ERRAND_MEETING:
    case ERRAND_FINALIZE:
        add(party, "%s%s to make the same %s", are_known || debtors->count == 1 ? "" : "some of ",
            name_ranks(debtors).text, call_name(claim->errand->call));
        break;
    case ERRAND_POST:
    case ERRAND_COMPLETE:
        add_pairing(party, claim);
        break;
    case ERRAND_LOCK:
        add_lock(party, claim, are_known ? debtors : NULL);
        break;
    case ERRAND_GATE:
        add(party, "another thread of this rank to give up its lock on %s",
            name_lock_target(claim->errand->peer).text);
        break;
    default:
        add_message(party, claim->errand);
    }
}

static void add_own_group(struct party *party, const struct actor *actor,
                          const struct errand *errand) {
    const struct window_fact *window = actor_find(actor, FACT_WINDOW, errand->subject, 0);
    bool posts = errand->kind == ERRAND_COMPLETE;
    if (window && (posts || errand->kind == ERRAND_POST))
        add(party, "; its own %s group is %s", posts ? "post" : "start",
            name_brief(&window->latest[posts ? SIDE_POST : SIDE_START].group).text);
    if (window && *window->name)
        add(party, "; on window \"%s\"", window->name);
}

void list_wait(struct party_list *list, const char *role, const struct scene *scene,
               const struct actor *actor, const struct wait_fact *wait) {
    if (list->count == MAX_PARTIES)
        return;
    struct party *party = &list->parties[list->count++];
    *party = (struct party){.role = role, .site = wait->site, .names_thread = actor_wait(actor, 1)};
    party->callers = wait->callers;
    party->caller_count = wait->caller_count;
    add(party, wait->mode == POLLS ? "polls for " : "waits for ");
    unsigned pending = 0;
    for (uint32_t i = 0; i < wait->errand_count; i++) {
        struct claim claim = {scene, actor, wait, &wait->errands[i]};
        bool are_known = false;
        struct group_brief debtors = debtors_of(&claim, &are_known);
        if ((debtors.count == 0 && claim.errand->kind != ERRAND_UNSEEN) ||
            ++pending > ERRANDS_SHOWN)
            continue;
        add(party, "%s", pending == 1 ? "" : wait->mode == NEEDS_ANY ? ", or " : ", and ");
        add_errand(party, &claim, &debtors, are_known);
    }
    if (pending == 0)
        add(party, "the library alone: the other ranks have done their part");
    if (pending > ERRANDS_SHOWN)
        add(party, ", and %u more", pending - ERRANDS_SHOWN);
    if (wait->errand_count > 0)
        add_own_group(party, actor, &wait->errands[0]);
}

void list_hold(struct party_list *list, const struct fact *fact) {
    const struct hold_fact *hold = fact_body(fact);
    struct party party = {.role = "holder", .what = "lock taken", .site = hold->site};
    add(&party, "has %s locked, %s", name_lock_target(fact->peer).text,
        hold->exclusive ? "exclusively" : "shared");
    for (size_t i = 0; i < list->count; i++)
        if (list->parties[i].site.rank == party.site.rank &&
            list->parties[i].site.offset == party.site.offset &&
            strcmp(list->parties[i].detail, party.detail) == 0)
            return;
    if (hold->has_returned && list->count < MAX_PARTIES)
        list->parties[list->count++] = party;
}

void list_actor(struct party_list *list, const char *role, const struct scene *scene,
                const struct actor *actor) {
    enum { HOLDS_SHOWN = 4 };
    FOR_EACH_WAIT (wait, actor)
        list_wait(list, role, scene, actor, wait);
    size_t first = actor_seek(actor, FACT_HOLD, 0, ANY_PEER);
    for (size_t i = first;
         i < actor->fact_count && i < first + HOLDS_SHOWN && actor->facts[i]->kind == FACT_HOLD;
         i++)
        list_hold(list, actor->facts[i]);
}
