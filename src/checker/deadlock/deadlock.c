#include "checker/deadlock/deadlock.h"

#include "checker/deadlock/causes.h"
#include "checker/deadlock/wait_graph.h"
#include "checker/deadlock/wait_wording.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINKS_IN_HEADLINE = 6, LINKS_SHOWN = MAX_PARTIES / 2 };

/* A lock or a pair says more of the cause than a collective call, and that more than a message. */
static int interest_of(const struct wait_fact *wait) {
    if (!wait_is_on_window(wait))
        return 0;
    return wait->errands[0].kind >= ERRAND_POST && wait->errands[0].kind != ERRAND_GATE ? 2 : 1;
}

static int interest_of_rank(const struct scene *scene, int rank) {
    int interest = -1;
    const struct actor *actor = &scene->actors[rank];
    FOR_EACH_WAIT (wait, actor)
        if (actor->is_stuck && interest_of(wait) > interest)
            interest = interest_of(wait);
    return interest;
}

/* Through a thread that waits for another rank, if there is one. */
static int successor_of(const struct scene *scene, int rank) {
    int next = rank;
    int interest = -1;
    const struct actor *actor = &scene->actors[rank];
    FOR_EACH_WAIT (wait, actor) {
        int culprit = culprit_of(scene, actor, wait);
        if (culprit >= 0 && culprit != rank && interest_of(wait) > interest) {
            next = culprit;
            interest = interest_of(wait);
        }
    }
    return next;
}

/* Fills `cycle`, which has room for every rank, and returns its length. */
static size_t find_cycle(const struct scene *scene, int *cycle) {
    int rank = 0;
    for (int other = 1; other < scene->ranks; other++)
        if (interest_of_rank(scene, other) > interest_of_rank(scene, rank))
            rank = other;
    /* Each rank's successor, plus one, until one is met twice. */
    for (memset(cycle, 0, (size_t)scene->ranks * sizeof *cycle); !cycle[rank];
         rank = cycle[rank] - 1)
        cycle[rank] = successor_of(scene, rank) + 1;
    int first = rank;
    for (int other = cycle[rank] - 1; other != rank; other = cycle[other] - 1) {
        int gain = interest_of_rank(scene, other) - interest_of_rank(scene, first);
        if (gain > 0 || (gain == 0 && other < first))
            first = other;
    }
    size_t length = 0;
    for (rank = first; length == 0 || rank != first; rank = successor_of(scene, rank))
        cycle[length++] = rank;
    return length;
}

static void list_waits(struct party_list *list, const struct scene *scene, int rank) {
    const struct actor *actor = &scene->actors[rank];
    for (int interest = 2; interest >= 0; interest--)
        FOR_EACH_WAIT (wait, actor)
            if (interest_of(wait) == interest && list->count < LINKS_SHOWN)
                list_wait(list, scene, actor, wait);
}

static void list_own_holds(struct party_list *list, const struct claim *claim) {
    const struct actor *actor = claim->actor;
    const struct errand *errand = claim->errand;
    for (size_t i = actor_seek(actor, FACT_HOLD, errand->subject, ANY_PEER);
         i < actor->fact_count && actor->facts[i]->kind == FACT_HOLD &&
         actor->facts[i]->subject == errand->subject;
         i++)
        if (errand->peer == ANY_PEER || actor->facts[i]->peer == ANY_PEER ||
            actor->facts[i]->peer == errand->peer)
            list_hold(list, actor, actor->facts[i]);
}

static void list_epoch(struct party_list *list, const struct claim *claim) {
    const struct window_fact *window =
        actor_find(claim->actor, FACT_WINDOW, claim->errand->subject, 0);
    enum side side = claim->errand->kind == ERRAND_POST ? SIDE_START : SIDE_POST;
    if (window && claim->wait->site.call != CALL_Win_start)
        list_party(
            list,
            (struct party){.role = "epoch", .what = "epoch opened by", window->latest[side].site});
}

/* The locks that keep `rank` waiting for `next`, and where its own epoch began. */
static void list_background(struct party_list *list, const struct scene *scene, int rank,
                            int next) {
    const struct actor *actor = &scene->actors[rank];
    FOR_EACH_WAIT (wait, actor) {
        for (uint32_t i = 0; i < wait->errand_count; i++) {
            struct claim claim = {scene, actor, wait, &wait->errands[i]};
            enum errand_kind kind = claim.errand->kind;
            if (kind == ERRAND_LOCK && obstacle_of(&claim, &scene->actors[next]))
                list_hold(list, &scene->actors[next], obstacle_of(&claim, &scene->actors[next]));
            else if (kind == ERRAND_GATE)
                list_own_holds(list, &claim);
            else if (i == 0 && (kind == ERRAND_POST || kind == ERRAND_COMPLETE))
                list_epoch(list, &claim);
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
static size_t list_bystanders(struct party_list *list, const struct scene *scene, const int *cycle,
                              size_t length) {
    enum { BYSTANDERS_SHOWN = 6 };
    size_t stuck = 0;
    int shown = 0;
    for (int rank = 0; rank < scene->ranks; rank++) {
        const struct actor *actor = &scene->actors[rank];
        stuck += actor->is_stuck;
        if (actor->is_stuck && shown < BYSTANDERS_SHOWN && !is_among(rank, cycle, length)) {
            struct party *party = list_wait(list, scene, actor, actor_wait(actor, 0));
            party->role = "bystander";
            party->what = "also stuck in";
            party->caller_count = 0;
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

static bool only_asks_for_locks(const struct actor *actor) {
    FOR_EACH_WAIT (wait, actor)
        if (wait->errands[0].kind != ERRAND_LOCK)
            return false;
    for (size_t i = 0; i < actor->fact_count; i++)
        if (actor->facts[i]->kind == FACT_HOLD &&
            ((const struct hold_fact *)fact_body(actor->facts[i]))->has_returned)
            return false;
    return true;
}

static const char *hint_for(const struct scene *scene, const int *cycle, size_t length) {
    unsigned kinds = 0;
    bool all_only_ask = length > 0;
    for (size_t i = 0; i < length; i++) {
        all_only_ask &= only_asks_for_locks(&scene->actors[cycle[i]]);
        FOR_EACH_WAIT (wait, &scene->actors[cycle[i]])
            kinds |= 1U << wait->errands[0].kind;
    }
    if (all_only_ask)
        return "none of these ranks holds a lock, so the library may be at fault: MPICH grants "
               "MPI_Win_lock_all rank by rank; keep it apart from exclusive locks with a barrier";
    if (kinds & (1U << ERRAND_LOCK | 1U << ERRAND_GATE))
        return "take locks in one order, and hold none across a call that waits for a rank or "
               "thread which needs it";
    if (kinds & (1U << ERRAND_POST | 1U << ERRAND_COMPLETE))
        return "post before start and complete before wait, and see that each start names exactly "
               "the ranks whose posts name it";
    return NULL;
}

void report_deadlock(const struct scene *scene) {
    static struct party_list list;
    memset(&list, 0, sizeof list);
    int *cycle = calloc((size_t)scene->ranks, sizeof *cycle);
    size_t length = cycle ? find_cycle(scene, cycle) : 0;
    report_causes(scene, cycle, length);
    for (size_t i = 0; i < length; i++)
        list_waits(&list, scene, cycle[i]);
    size_t waits = list.count;
    list.parties[0].role = "call";
    for (size_t i = 0; i < length && i < waits; i++)
        list_background(&list, scene, cycle[i], cycle[(i + 1) % length]);
    size_t stuck = list_bystanders(&list, scene, cycle, length);
    list_windows(&list);

    char headline[512] = "ranks wait for each other";
    FILE *out = length ? fmemopen(headline, sizeof headline - 1, "w") : NULL;
    if (out) {
        write_headline(out, cycle, length, stuck);
        fclose(out);
    }
    struct joint joint = {.parties = list.parties,
                          .party_count = list.count,
                          .telling_parties = waits,
                          .ranks = cycle,
                          .rank_count = length};
    alarm_raise(
        &(struct alarm){.rule = RULE_DEADLOCK,
                        .joint = &joint,
                        .window_name = list.window_count ? list.windows[0].fact->name : NULL,
                        .hint = hint_for(scene, cycle, length)},
        "deadlock: %s", headline);
    free(cycle);
}
