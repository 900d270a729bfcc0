#include "journal/presentation.h"

#include "profile/advice.h"
#include "report/folding.h"
#include "report/frame_names.h"
#include "report/severities.h"
#include "util/arithmetic.h"

enum { FOLDED_LISTED = 64, TESTS_SHOWN = 3 };

#define FOR_ENTRIES(results)                                                                       \
    for (struct entry *entry = (results)->entries; entry; entry = entry->hh.next)

void results_choose_severities(struct results *results) {
    FOR_ENTRIES (results)
        for (enum rule rule = 0; rule < RULE_COUNT; rule++)
            if (chosen_severities.is_chosen[rule] &&
                strcmp(entry->finding.rule, rule_specs[rule].id) == 0)
                entry->finding.severity = chosen_severities.of[rule];
    results_sort(results);
}

static void number_reports(struct results *results) {
    struct folding folding = {0};
    FOR_ENTRIES (results)
        if (!finding_lacks_callers(&entry->finding))
            entry->report = folding_report_of(&folding, &entry->finding);
    FOR_ENTRIES (results)
        if (finding_lacks_callers(&entry->finding))
            entry->report = folding_report_of(&folding, &entry->finding);
    folding_free(&folding);
}

/* A buffer's misuse shows a missing completion more plainly than the races that follow from it. */
static int preference_for(const struct finding *finding) {
    bool is_of_buffer = strcmp(finding->rule, rule_specs[RULE_RESULT_BUFFER_ACCESSED].id) == 0 ||
                        strcmp(finding->rule, rule_specs[RULE_ORIGIN_BUFFER_MODIFIED].id) == 0;
    return 2 * !finding_lacks_callers(finding) + is_of_buffer;
}

/* Entries of one report come together, the one that is to stand for them first. */
static int by_report(const struct entry *a, const struct entry *b) {
    if (a->report != b->report)
        return a->report > b->report ? 1 : -1;
    return preference_for(&b->finding) - preference_for(&a->finding);
}

/* The site of a folded finding that its report does not have yet. */
static struct site site_of_folded(struct entry *folded, const char *rule) {
    const struct finding *finding = &folded->finding;
    struct site site = finding->sites[finding_sides(finding) == 2 && finding->sites[0].is_cause];
    struct frame *stack = allocate(site.depth, sizeof *stack);
    site.stack = memcpy(stack, site.stack, site.depth * sizeof *stack);
    bool is_other_rule = strcmp(finding->rule, rule) != 0;
    site.label = folded->label =
        formatted("also%s%s: %s", is_other_rule ? " " : "", is_other_rule ? finding->rule : "",
                  site.call ? site.call : "load or store");
    site.role = "also";
    site.is_cause = false;
    site.completed_by = NULL;
    return site;
}

/* The list of folded entries has the last one first. */
static void list_folded(struct entry *entry) {
    struct finding *finding = &entry->finding;
    const size_t own = finding->site_count;
    struct site *sites = allocate(own + FOLDED_LISTED, sizeof *sites);
    memcpy(sites, finding->sites, own * sizeof *sites);
    free((void *)finding->sites);
    finding->sites = sites;
    finding->site_count += smaller(finding->folded, FOLDED_LISTED);
    size_t index = finding->folded;
    for (struct entry *folded = entry->folded; folded; folded = folded->folded)
        if (--index < FOLDED_LISTED)
            sites[own + index] = site_of_folded(folded, finding->rule);
}

static void fold(struct results *results) {
    number_reports(results);
    HASH_SORT(results->entries, by_report);
    FOR_ENTRIES (results) {
        for (struct entry *next = NULL; (next = entry->hh.next) && next->report == entry->report &&
                                        next->finding.site_count > 0;)
            results_fold(results, entry, next);
        if (entry->folded)
            list_folded(entry);
    }
}

static void name_tests(struct entry *entry) {
    const size_t count = json_array_size(entry->tests);
    for (size_t i = 0; i < count && i < TESTS_SHOWN; i++)
        append(&entry->tests_text, "%s%s", i ? ", " : "",
               json_string_value(json_array_get(entry->tests, i)));
    if (count > TESTS_SHOWN)
        append(&entry->tests_text, ", and %zu more", count - TESTS_SHOWN);
    entry->finding.tests = entry->tests_text;
}

void results_present(struct results *results, const struct options *options) {
    FOR_ENTRIES (results)
        entry->report = entry->fingerprint;
    if (!options->verbose)
        fold(results);
    FOR_ENTRIES (results) {
        name_tests(entry);
        for (size_t i = 0; i < entry->finding.site_count; i++)
            site_skip_wrappers((struct site *)&entry->finding.sites[i],
                               options->wrappers ? options->wrappers : results->wrappers);
    }
    results_sort(results);
    if (!results->profile)
        return;
    profile_present(results->profile, options->wrappers ? options->wrappers : results->wrappers,
                    options->verbose);
    profile_advise(results->profile);
}
