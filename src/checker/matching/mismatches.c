#include "checker/matching/mismatches.h"

#include "state/members.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct window_label window_label_of(const struct sync_state *sync) {
    struct window_label label = {0};
    if (sync)
        label.created = own_site(sync->created);
    if (sync && sync->window)
        snprintf(label.name, sizeof label.name, "%.*s", (int)sizeof label.name - 1,
                 sync->window->name);
    return label;
}

struct phrase name_brief(const struct group_brief *group) {
    struct phrase phrase;
    ranks_text(group->ranks, group->count < GROUP_SHOWN ? group->count : GROUP_SHOWN, group->count,
               phrase.text, sizeof phrase.text);
    return phrase;
}

static struct related_location location_with_group(const char *role,
                                                   const struct remote_call *remote_call) {
    struct related_location location = {.role = role, .site = remote_call->site};
    snprintf(location.detail, sizeof location.detail, "its group is %s%s",
             name_brief(&remote_call->group).text,
             remote_call->nocheck ? ", and it asserts MPI_MODE_NOCHECK" : "");
    return location;
}

/* Blames the ranks of the first two locations. */
#define MISMATCH(window, broken, list, ...)                                                        \
    (&(struct raw_finding){.rule = (broken),                                                       \
                           .window_name = (window).name,                                           \
                           .cross_rank =                                                           \
                               &(struct cross_rank_finding){                                       \
                                   .locations = (list),                                            \
                                   .location_count = COUNT_OF(list),                               \
                                   .telling_locations = 2,                                         \
                                   .window_created = &(window).created,                            \
                                   .ranks = (int[]){(list)[0].site.rank, (list)[1].site.rank},     \
                                   .rank_count = 2},                                               \
                           __VA_ARGS__})

static struct phrase name_times(uint64_t times) {
    struct phrase phrase = {"once"};
    if (times != 1)
        snprintf(phrase.text, sizeof phrase.text, "%" PRIu64 " times", times);
    return phrase;
}

void report_unmatched(struct window_label window, enum side side, const struct remote_call *lone,
                      const struct remote_call *other, const struct portable_site *ending) {
    static const char *const names[] = {"start", "post"};
    static const char *const verbs[] = {"started towards", "posted to"};
    struct related_location locations[] = {
        location_with_group("call", lone),
        location_with_group("partner", other),
        {.role = "end", .what = "window given up by", .site = *ending}};
    locations[1].what = side == SIDE_START ? "latest post by" : "latest start by";
    const struct raw_finding *raw = MISMATCH(window, RULE_PSCW_UNMATCHED, locations);
    int rank = lone->site.rank;
    int partner = other->site.rank;
    if (other->number == 0)
        report_finding(raw, "a %s has no matching %s: rank %d %s rank %d, which never %s it",
                       names[side], names[opposite(side)], rank, verbs[side], partner,
                       verbs[opposite(side)]);
    else
        report_finding(raw, "a %s has no matching %s: rank %d %s rank %d %s, which %s it only %s",
                       names[side], names[opposite(side)], rank, verbs[side], partner,
                       name_times(lone->number).text, verbs[opposite(side)],
                       name_times(other->number).text);
}

void report_one_sided_nocheck(struct window_label window, const struct remote_call *one,
                              const struct remote_call *other) {
    const struct remote_call *with = one->nocheck ? one : other;
    const struct remote_call *without = one->nocheck ? other : one;
    struct related_location locations[] = {location_with_group("call", with),
                                           location_with_group("partner", without)};
    report_finding(
        MISMATCH(window, RULE_NOCHECK_UNMATCHED, locations),
        "%s on rank %d asserts MPI_MODE_NOCHECK, but the matching %s on rank %d does not "
        "(epoch %" PRIu64 " of that pair)",
        call_name(with->site.call), with->site.rank, call_name(without->site.call),
        without->site.rank, with->number);
}

void report_early_start(struct window_label window, const struct remote_call *start,
                        const struct remote_call *post) {
    struct related_location locations[] = {location_with_group("call", start),
                                           location_with_group("partner", post)};
    report_finding(
        MISMATCH(window, RULE_NOCHECK_EARLY_START, locations),
        "MPI_Win_start on rank %d asserts MPI_MODE_NOCHECK, but came before the matching "
        "MPI_Win_post on rank %d had returned (epoch %" PRIu64 " of that pair)",
        start->site.rank, post->site.rank, start->number);
}

void report_locked_and_exposed(struct window_label window, struct portable_site lock,
                               const struct remote_call *post) {
    struct related_location locations[] = {{.role = "call", .site = lock},
                                           location_with_group("epoch", post)};
    locations[1].what = "epoch opened by";
    report_finding(MISMATCH(window, RULE_LOCKED_AND_EXPOSED, locations),
                   "rank %d has rank %d's window locked while a post exposes it to %s", lock.rank,
                   post->site.rank, name_brief(&post->group).text);
}

static void report_assertions(struct window_label window, const struct remote_call *one,
                              const struct remote_call *other) {
    int flag = (one->collective ^ other->collective) & COLLECTIVE_NOPRECEDE ? COLLECTIVE_NOPRECEDE
                                                                            : COLLECTIVE_NOSUCCEED;
    const struct remote_call *with = one->collective & flag ? one : other;
    const struct remote_call *without = one->collective & flag ? other : one;
    struct related_location locations[] = {{.role = "call", .site = with->site},
                                           {.role = "partner", .site = without->site}};
    report_finding(MISMATCH(window, RULE_FENCE_ASSERT_MISMATCH, locations),
                   "rank %d gives %s to a fence, but rank %d does not give it to the same fence",
                   with->site.rank,
                   flag == COLLECTIVE_NOPRECEDE ? "MPI_MODE_NOPRECEDE" : "MPI_MODE_NOSUCCEED",
                   without->site.rank);
}

void report_disagreement(struct window_label window, const struct remote_call *one,
                         const struct remote_call *other, bool on_same_window) {
    if (on_same_window && (one->collective & COLLECTIVE_KIND) == COLLECTIVE_FENCE &&
        (other->collective & COLLECTIVE_KIND) == COLLECTIVE_FENCE) {
        report_assertions(window, one, other);
        return;
    }
    const struct remote_call *lower = one->site.rank < other->site.rank ? one : other;
    const struct remote_call *higher = lower == one ? other : one;
    struct related_location locations[] = {{.role = "call", .site = lower->site},
                                           {.role = "partner", .site = higher->site}};
    if (!on_same_window)
        window = (struct window_label){0};
    report_finding(
        MISMATCH(window, RULE_COLLECTIVE_MISMATCH, locations),
        "ranks disagree on the order of collective calls: where rank %d calls %s, rank %d "
        "calls %s%s",
        lower->site.rank, call_name(lower->site.call), higher->site.rank,
        call_name(higher->site.call), on_same_window ? "" : " for another window");
}

void note_overlap(struct window_label window, const struct remote_call *post,
                  const struct remote_call *earlier) {
    struct related_location locations[] = {location_with_group("call", post),
                                           location_with_group("epoch", earlier)};
    locations[1].what = "earlier epoch opened by";
    /* No site tells it from another: the explanation is wanted once. */
    struct cross_rank_finding cross_rank = {.locations = locations,
                                            .location_count = COUNT_OF(locations),
                                            .window_created = &window.created};
    report_finding(
        &(struct raw_finding){
            .rule = RULE_PSCW_OVERLAP, .window_name = window.name, .cross_rank = &cross_rank},
        "rank %d posts to %s after %s on one window, so a neighbour may still be in its earlier "
        "epoch. This is legal: posts and starts match pair by pair and in order, so a post just "
        "waits for that neighbour's own start",
        post->site.rank, name_brief(&post->group).text, name_brief(&earlier->group).text);
}
