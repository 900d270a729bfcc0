#include "formats/text.h"

#include "formats/profile_text.h"
#include "report/rules.h"
#include "report/text.h"

#include <inttypes.h>

struct shown {
    uint64_t report;
    size_t folded;
    bool repaired;
    UT_hash_handle hh;
};

static struct shown *find_shown(const struct text_report *report, const struct entry *entry) {
    struct shown *shown = NULL;
    HASH_FIND(hh, report->shown, &entry->report, sizeof entry->report, shown);
    return shown;
}

static void mark_shown(struct text_report *report, const struct entry *entry) {
    struct shown *shown = allocate(1, sizeof *shown);
    shown->report = entry->report;
    shown->folded = entry->finding.folded;
    shown->repaired = entry->finding.repaired;
    HASH_ADD(hh, report->shown, report, sizeof shown->report, shown);
}

static void forget_shown(struct text_report *report) {
    struct shown *next = report->shown;
    HASH_CLEAR(hh, report->shown);
    for (struct shown *shown = next; shown; shown = next) {
        next = shown->hh.next;
        free(shown);
    }
}

/* NULL for a finding that happened once. */
static char *describe_repeats(const struct entry *entry) {
    if (entry->count == 1)
        return NULL;
    char *ranks = rank_set_describe(&entry->ranks);
    char *repeats = formatted("%" PRIu64 " times on %s", entry->count, ranks);
    free(ranks);
    return repeats;
}

static void print_unshown(struct text_report *report, const struct results *results, bool final) {
    bool colour = text_wants_colour(fileno(report->out));
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next) {
        if (find_shown(report, entry) || entry->finding.suppressed ||
            (entry->finding.severity == SEVERITY_NOTE && !report->verbose))
            continue;
        char *repeats = final ? describe_repeats(entry) : NULL;
        text_print_finding(report->out, &entry->finding, repeats, colour);
        fflush(report->out); /* one write each, so that the job's output cannot split a finding */
        free(repeats);
        mark_shown(report, entry);
    }
}

void print_new_findings(struct text_report *report, const struct results *results) {
    print_unshown(report, results, false);
}

/* A report that other findings have joined since it was printed is printed again. */
static void print_final_counts(struct text_report *report, const struct results *results) {
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next) {
        struct shown *shown = find_shown(report, entry);
        if (shown && shown->folded < entry->finding.folded) {
            HASH_DEL(report->shown, shown);
            free(shown);
            continue;
        }
        char *repeats = shown ? describe_repeats(entry) : NULL;
        if (!repeats)
            continue;
        if (shown->repaired && !entry->finding.repaired)
            append(&repeats, ", and was not always repaired");
        text_print_repeats(report->out, &entry->finding, repeats);
        free(repeats);
    }
}

static bool is_assumption(const struct entry *entry) {
    return !entry->finding.suppressed && entry->finding.severity == SEVERITY_NOTE &&
           strcmp(entry->finding.rule, rule_specs[RULE_ORDER_ASSUMED].id) == 0;
}

/* The places where order was assumed most often. */
static void print_assumptions(FILE *out, const struct results *results) {
    enum { SHOWN = 5 };
    const struct entry *first[SHOWN + 1];
    size_t count = 0;
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next) {
        if (!is_assumption(entry))
            continue;
        size_t place = count < SHOWN ? count : SHOWN;
        for (; place > 0 && first[place - 1]->count < entry->count; place--)
            first[place] = first[place - 1];
        first[place] = entry;
        count++;
    }
    if (count > 0)
        fprintf(out, "rmaguard: order was assumed at %zu place%s, where a race may be missed%s:\n",
                count, count == 1 ? "" : "s", count > SHOWN ? " (--verbose lists all)" : "");
    for (size_t i = 0; i < count && i < SHOWN; i++) {
        const char *reason = strchr(first[i]->finding.message, ',');
        text_print_in_brief(out, &first[i]->finding, first[i]->count, reason ? reason : "");
    }
}

void print_summary(FILE *out, const struct results *results, bool notes_shown) {
    struct summary summary = {
        .ranks = results->journals,
        .asked = results->asked,
        .ran = results->checks,
        .races = results->races,
        .why_unsampled = results->why_unsampled,
        .served_windows = results->served_windows,
        .notes_shown = notes_shown,
        .incomplete = results->incomplete,
    };
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next) {
        if (strcmp(entry->finding.rule, rule_specs[RULE_ORDER_ASSUMED].id) == 0)
            summary.races.assumed = 0;
        if (!is_assumption(entry))
            summary_count(&summary, entry->finding.severity, entry->finding.repaired,
                          entry->finding.suppressed);
    }
    text_print_summary(out, &summary);
    fflush(out);
}

static void print_waits(FILE *out, const struct results *results) {
    enum { SITES_SHOWN = 64 };
    struct site sites[SITES_SHOWN];
    size_t count = 0;
    size_t ranks = 0;
    for (const struct wait *wait = results->waits; wait; wait = wait->next) {
        ranks += strcmp(wait->sites[0].role, "wait") == 0;
        for (size_t i = 0; i < wait->site_count && count < SITES_SHOWN; i++)
            sites[count++] = wait->sites[i];
    }
    char *headline =
        formatted("%zu rank%s waiting when last seen%s", ranks, ranks == 1 ? " was" : "s were",
                  count == SITES_SHOWN ? "; --format json lists them all" : "");
    if (ranks > 0)
        text_print_waiting(out, headline, sites, count);
    free(headline);
}

static void print_crashes(FILE *out, const struct results *results) {
    for (const struct crash_entry *entry = results->crashes; entry; entry = entry->next) {
        char *ranks = rank_set_describe(&entry->ranks);
        char *repeats = formatted("on %s", ranks);
        text_print_crash(out, &entry->crash, entry->ranks.count > 1 ? repeats : NULL);
        free(repeats);
        free(ranks);
    }
}

void print_conclusion(struct text_report *report, const struct results *results) {
    print_final_counts(report, results);
    print_unshown(report, results, true);
    print_waits(report->out, results);
    print_crashes(report->out, results);
    if (results->suppressions && fflush(report->out) == 0)
        suppressions_tell_unused(results->suppressions);
    if (!report->verbose)
        print_assumptions(report->out, results);
    if (results->profile)
        print_profile(report->out, results->profile, report->verbose);
    print_summary(report->out, results, report->verbose);
    forget_shown(report);
}
