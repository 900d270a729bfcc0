#include "checker/matching/mismatches.h"

#include "state/members.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct window_tag tag_of(const struct ledger *ledger) {
    struct window_tag tag = {0};
    if (ledger)
        tag.created = portable_site_of(ledger->created, ledger_world_rank(ledger));
    if (ledger && ledger->window)
        snprintf(tag.name, sizeof tag.name, "%.*s", (int)sizeof tag.name - 1, ledger->window->name);
    return tag;
}

struct phrase name_brief(const struct group_brief *group) {
    struct phrase phrase;
    ranks_text(group->ranks, group->count < GROUP_SHOWN ? group->count : GROUP_SHOWN, group->count,
               phrase.text, sizeof phrase.text);
    return phrase;
}

static struct party party_with_group(const char *role, const struct testimony *testimony) {
    struct party party = {.role = role, .site = testimony->site};
    snprintf(party.detail, sizeof party.detail, "its group is %s%s",
             name_brief(&testimony->group).text,
             testimony->nocheck ? ", and it asserts MPI_MODE_NOCHECK" : "");
    return party;
}

/* Blames the ranks of the first two parties. */
#define DISPUTE(window, broken, list, ...)                                                         \
    (&(struct alarm){                                                                              \
        .rule = (broken),                                                                          \
        .window_name = (window)->name,                                                             \
        .joint = &(struct joint){.parties = (list),                                                \
                                 .party_count = COUNT_OF(list),                                    \
                                 .telling_parties = 2,                                             \
                                 .window_created = &(window)->created,                             \
                                 .ranks = (int[]){(list)[0].site.rank, (list)[1].site.rank},       \
                                 .rank_count = 2},                                                 \
        __VA_ARGS__})

static struct phrase name_times(uint64_t times) {
    struct phrase phrase = {"once"};
    if (times != 1)
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " times", times);
    return phrase;
}

void report_unmatched(const struct window_tag *window, enum side side, const struct testimony *lone,
                      const struct testimony *other, const struct portable_site *ending) {
    static const char *const names[] = {"start", "post"};
    static const char *const deeds[] = {"started towards", "posted to"};
    struct party parties[] = {party_with_group("call", lone),
                              party_with_group("partner", other),
                              {.role = "end", .what = "window given up by", .site = *ending}};
    parties[1].what = side == SIDE_START ? "latest post by" : "latest start by";
    const struct alarm *alarm = DISPUTE(window, RULE_PSCW_UNMATCHED, parties);
    int rank = lone->site.rank;
    int partner = other->site.rank;
    if (other->number == 0)
        alarm_raise(alarm, "a %s has no matching %s: rank %d %s rank %d, which never %s it",
                    names[side], names[opposite(side)], rank, deeds[side], partner,
                    deeds[opposite(side)]);
    else
        alarm_raise(alarm, "a %s has no matching %s: rank %d %s rank %d %s, which %s it only %s",
                    names[side], names[opposite(side)], rank, deeds[side], partner,
                    name_times(lone->number).text, deeds[opposite(side)],
                    name_times(other->number).text);
}

void report_one_sided_nocheck(const struct window_tag *window, const struct testimony *one,
                              const struct testimony *other) {
    const struct testimony *with = one->nocheck ? one : other;
    const struct testimony *without = one->nocheck ? other : one;
    struct party parties[] = {party_with_group("call", with), party_with_group("partner", without)};
    alarm_raise(DISPUTE(window, RULE_NOCHECK_UNMATCHED, parties),
                "%s on rank %d asserts MPI_MODE_NOCHECK, but the matching %s on rank %d does not "
                "(epoch %" PRIu64 " of that pair)",
                call_name(with->site.call), with->site.rank, call_name(without->site.call),
                without->site.rank, with->number);
}

void report_early_start(const struct window_tag *window, const struct testimony *start,
                        const struct testimony *post) {
    struct party parties[] = {party_with_group("call", start), party_with_group("partner", post)};
    alarm_raise(DISPUTE(window, RULE_NOCHECK_EARLY_START, parties),
                "MPI_Win_start on rank %d asserts MPI_MODE_NOCHECK, but came before the matching "
                "MPI_Win_post on rank %d had returned (epoch %" PRIu64 " of that pair)",
                start->site.rank, post->site.rank, start->number);
}

void report_locked_and_exposed(const struct window_tag *window, const struct portable_site *lock,
                               const struct testimony *post) {
    struct party parties[] = {{.role = "call", .site = *lock}, party_with_group("epoch", post)};
    parties[1].what = "epoch opened by";
    alarm_raise(DISPUTE(window, RULE_LOCKED_AND_EXPOSED, parties),
                "rank %d has rank %d's window locked while a post exposes it to %s", lock->rank,
                post->site.rank, name_brief(&post->group).text);
}

static void report_assertions(const struct window_tag *window, const struct testimony *one,
                              const struct testimony *other) {
    int flag =
        (one->meeting ^ other->meeting) & MEETING_NOPRECEDE ? MEETING_NOPRECEDE : MEETING_NOSUCCEED;
    const struct testimony *with = one->meeting & flag ? one : other;
    const struct testimony *without = one->meeting & flag ? other : one;
    struct party parties[] = {{.role = "call", .site = with->site},
                              {.role = "partner", .site = without->site}};
    alarm_raise(DISPUTE(window, RULE_FENCE_ASSERT_MISMATCH, parties),
                "rank %d gives %s to a fence, but rank %d does not give it to the same fence",
                with->site.rank,
                flag == MEETING_NOPRECEDE ? "MPI_MODE_NOPRECEDE" : "MPI_MODE_NOSUCCEED",
                without->site.rank);
}

void report_disagreement(const struct window_tag *window, const struct testimony *one,
                         const struct testimony *other, bool on_same_window) {
    if (on_same_window && (one->meeting & MEETING_KIND) == MEETING_FENCE &&
        (other->meeting & MEETING_KIND) == MEETING_FENCE) {
        report_assertions(window, one, other);
        return;
    }
    const struct testimony *lower = one->site.rank < other->site.rank ? one : other;
    const struct testimony *higher = lower == one ? other : one;
    struct party parties[] = {{.role = "call", .site = lower->site},
                              {.role = "partner", .site = higher->site}};
    const struct window_tag neither = {0};
    alarm_raise(DISPUTE(on_same_window ? window : &neither, RULE_COLLECTIVE_MISMATCH, parties),
                "ranks disagree on the order of collective calls: where rank %d calls %s, rank %d "
                "calls %s%s",
                lower->site.rank, call_name(lower->site.call), higher->site.rank,
                call_name(higher->site.call), on_same_window ? "" : " for another window");
}

void note_overlap(const struct window_tag *window, const struct testimony *post,
                  const struct testimony *earlier) {
    struct party parties[] = {party_with_group("call", post), party_with_group("epoch", earlier)};
    parties[1].what = "earlier epoch opened by";
    /* No site tells it from another: the explanation is wanted once. */
    struct joint joint = {
        .parties = parties, .party_count = COUNT_OF(parties), .window_created = &window->created};
    alarm_raise(
        &(struct alarm){.rule = RULE_PSCW_OVERLAP, .window_name = window->name, .joint = &joint},
        "rank %d posts to %s after %s on one window, so a neighbour may still be in its earlier "
        "epoch. This is legal: posts and starts match pair by pair and in order, so a post just "
        "waits for that neighbour's own start",
        post->site.rank, name_brief(&post->group).text, name_brief(&earlier->group).text);
}
