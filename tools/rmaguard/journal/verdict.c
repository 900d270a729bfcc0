#include "journal/verdict.h"

#include "report/rules.h"
#include "util/arithmetic.h"

#define LIKELY_CAUSES "a static binary, a preload lost on the way, or no MPI program"

enum { REASONS_SHOWN = 4 };

struct reasons {
    char *text;
    size_t count;
};

/* Takes over `reason`. */
static void add_reason(struct reasons *reasons, char *reason) {
    if (reasons->count++ < REASONS_SHOWN)
        append(&reasons->text, "%s%s", reasons->text ? "; " : "", reason);
    free(reason);
}

static void conclude_job(struct job *job, bool among_others, struct reasons *reasons) {
    char *name = among_others ? formatted(" in job %s (%s)", job->id,
                                          job->program ? job->program : "unknown program")
                              : copy_of("");
    char *missing = rank_set_describe_missing(&job->journals, job->size);
    if (missing) {
        job->coverage = COVERAGE_UNCHECKED;
        add_reason(reasons, formatted("no journal from %s of %d%s", missing, job->size, name));
    }
    for (int i = 0; i < GAPS_KEPT && job->gaps[i].reason; i++) {
        char *ranks = rank_set_describe(&job->gaps[i].ranks);
        add_reason(reasons, formatted("%s%s: %s", ranks, name, job->gaps[i].reason));
        free(ranks);
    }
    free(missing);
    free(name);
}

static void count_children(const struct results *results, struct reasons *reasons) {
    size_t spawned = results->children_spawned;
    size_t heard = results->children_heard;
    if (heard < spawned)
        add_reason(
            reasons,
            formatted(
                "no journal from %zu of %zu spawned processes (likely a preload lost on the way)",
                spawned - heard, spawned));
    else if (heard > spawned)
        add_reason(reasons, copy_of("no journal from the parent of a spawned process"));
}

static size_t launched_jobs(const struct results *results) {
    size_t launched = HASH_COUNT(results->jobs) - results->spawned_jobs;
    for (const struct job *job = results->jobs; job; job = job->hh.next)
        launched -= job->is_alone && !job->is_spawned;
    return launched;
}

void results_end_run(struct results *results) {
    const size_t launched = launched_jobs(results);
    results->launchers = larger(results->launchers, launched + results->unanswered_launchers);
    results->unanswered_launchers = results->launchers - launched;
}

void results_conclude(struct results *results) {
    struct reasons reasons = {0};
    const size_t launched = launched_jobs(results);
    size_t launches = results->unanswered_launches;
    if (!results->jobs)
        add_reason(&reasons, copy_of("no process left a journal (likely " LIKELY_CAUSES ")"));
    else if (results->empty_runs)
        add_reason(&reasons,
                   formatted("no process left a journal in %zu of the runs (likely " LIKELY_CAUSES
                             ")",
                             results->empty_runs));
    else if (launches)
        add_reason(
            &reasons,
            formatted(
                "no journal from %zu process%s that rmaguard exec started (likely " LIKELY_CAUSES
                ")",
                launches, launches > 1 ? "es" : ""));
    else if (results->launchers > launched && results->obstacle)
        add_reason(
            &reasons,
            formatted(
                "the preload cannot follow %s, which may have started a job: put " LAUNCHER_VARIABLE
                "=1 before it, and rmaguard run behind it if it starts one",
                results->obstacle));
    else if (results->launchers > launched)
        add_reason(
            &reasons,
            formatted(
                "no journal from %zu of the %zu jobs that were launched (likely " LIKELY_CAUSES ")",
                results->launchers - launched, results->launchers));
    count_children(results, &reasons);
    results->coverage = reasons.count ? COVERAGE_UNCHECKED : COVERAGE_COMPLETE;
    results->checks = reasons.count ? CHECKS_OFF : CHECKS_MEMORY;
    if (results->asked < results->required)
        results->asked = results->required;

    for (struct job *job = results->jobs; job; job = job->hh.next) {
        conclude_job(job, HASH_COUNT(results->jobs) > 1, &reasons);
        if (job->coverage > results->coverage)
            results->coverage = job->coverage;
        if (job->checks < results->checks)
            results->checks = job->checks;
    }
    if (reasons.count > REASONS_SHOWN)
        append(&reasons.text, "; and %zu more", reasons.count - REASONS_SHOWN);
    results->incomplete = reasons.text;
}

static bool has_error(const struct results *results, bool is_strict) {
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next)
        if (finding_fails(&entry->finding, is_strict))
            return true;
    return false;
}

bool has_deadlock(const struct results *results) {
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next)
        if (strcmp(entry->finding.rule, rule_specs[RULE_DEADLOCK].id) == 0)
            return true;
    return false;
}

int verdict(const struct results *results, const struct options *options, int job_status) {
    if ((options->enforce || options->halt) && has_error(results, options->strict))
        return options->error_exitcode;
    /* A rank that cannot write its journal enforces by itself, with the error status. */
    if (!options->enforce || job_status == options->error_exitcode)
        return job_status;
    if (results->coverage == COVERAGE_UNCHECKED ||
        (results->coverage == COVERAGE_UNFINISHED && job_status == 0))
        return STATUS_UNCHECKED;
    return job_status;
}
