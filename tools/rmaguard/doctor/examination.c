#include "examination.h"

#include "allocate.h"
#include "common/options.h"
#include "json_build.h"
#include "launch/child.h"
#include "os/stderr.h"

#include <stdlib.h>
#include <string.h>

static struct outcome *place_for(struct examination *examination, int probe, bool is_retry) {
    return is_retry ? &examination->probes[probe].retry : &examination->probes[probe].outcome;
}

/* The first failure is kept, or else the first ending that could not be awaited. */
static void note_ending(struct examination *examination, int probe, struct outcome *ending) {
    struct outcome *kept = &examination->probes[PROBE_FINALIZE].outcome;
    examination->clean_endings += ending->result == RESULT_PASS;
    if (ending->result == RESULT_PASS || kept->result == RESULT_FAIL ||
        (kept->evidence && ending->result != RESULT_FAIL))
        return;
    outcome_free(kept);
    *kept = *ending;
    kept->evidence = formatted("after %s, %s", probe_specs[probe].name, ending->evidence);
    json_incref(kept->output);
}

static void judge_ending(struct examination *examination, const struct job *job,
                         const struct job_spec *spec, bool is_retry) {
    int last = spec->probes[spec->count - 1];
    struct outcome ending = outcome_of_ending(job);
    if (!is_retry && !(probe_specs[last].traits & ERRONEOUS))
        note_ending(examination, last, &ending);
    for (int stage = 0; stage < spec->count && is_retry && ending.result == RESULT_FAIL; stage++)
        append(&examination->probes[spec->probes[stage]].retry.evidence,
               "; but at the job's end %s", ending.evidence);
    outcome_free(&ending);
}

/* Takes the probes that the job has come to out of `wanted`. */
static void launch(struct examination *examination, int first, bool wanted[PROBE_COUNT],
                   json_t *settings, struct job *job) {
    struct job_spec spec = plan_launch(examination->plan, first, wanted, settings, job);
    int reached = transcript_stage(&job->transcript);
    for (int stage = 0; stage <= reached && stage < spec.count; stage++) {
        int probe = spec.probes[stage];
        struct outcome *outcome = place_for(examination, probe, settings);
        *outcome = outcome_of_stage(job, stage);
        if (outcome->result == RESULT_FAIL && probe_specs[probe].traits & NOT_PROMISED)
            outcome->result = RESULT_WARNING;
        wanted[probe] = false;
    }
    if (reached >= spec.count)
        judge_ending(examination, job, &spec, settings);
}

/* A failure ends its job, and a new one carries on with the rest. */
static void try_all(struct examination *examination, bool wanted[PROBE_COUNT], json_t *settings) {
    bool can_start = settings || examination->probes[PROBE_STARTUP].outcome.result == RESULT_PASS;
    for (int probe = 0; probe < PROBE_FINALIZE; probe++) {
        if (!wanted[probe])
            continue;
        const char *obstacle =
            can_start ? plan_obstacle(examination->plan) : "startup did not pass";
        if (obstacle) {
            *place_for(examination, probe, settings) =
                outcome_without_job(RESULT_UNFINISHED, formatted("not run: %s", obstacle));
            continue;
        }
        struct job job;
        launch(examination, probe, wanted, settings, &job);
        transcript_free(&job.transcript);
    }
}

static int refusal(const struct job *job) {
    const struct transcript *said = &job->transcript;
    if (said->unusable) {
        say("%s", said->unusable);
        return STATUS_USAGE;
    }
    if (transcript_shows_mismatch(said)) {
        say("the launcher does not fit %s: each of its %d processes takes itself for rank 0 of 1. "
            "Use that library's own launcher, or name the launcher's library with --mpi; srun may "
            "need its own --mpi=pmi2 or --mpi=pmix",
            said->library ? said->library : "the library", said->started);
        return STATUS_USAGE;
    }
    if (said->started > 0 || job->end != JOB_EXITED ||
        (job->status != STATUS_NOT_FOUND && job->status != STATUS_NOT_EXECUTABLE))
        return 0;
    for (size_t i = 0; i < json_array_size(said->output); i++)
        fprintf(stderr, "%s\n", json_string_value(json_array_get(said->output, i)));
    return job->status;
}

int examination_begin(struct examination *examination, const struct plan *plan) {
    *examination = (struct examination){.plan = plan};
    bool wanted[PROBE_COUNT] = {false};
    launch(examination, PROBE_STARTUP, wanted, NULL, &examination->startup);
    return refusal(&examination->startup);
}

static void conclude_endings(struct examination *examination) {
    struct outcome *outcome = &examination->probes[PROBE_FINALIZE].outcome;
    int clean = examination->clean_endings;
    if (outcome->evidence)
        return;
    if (clean == 0)
        *outcome = outcome_without_job(RESULT_UNFINISHED, copy_of("no job got that far"));
    else
        *outcome = outcome_without_job(RESULT_PASS, formatted("%d job%s got through MPI_Finalize",
                                                              clean, clean > 1 ? "s" : ""));
}

static const struct known_fault *fault_behind(const struct examination *examination, int probe) {
    const struct transcript *startup = &examination->startup.transcript;
    const struct outcome *outcome = &examination->probes[probe].outcome;
    if (!startup->version || (outcome->result != RESULT_FAIL && outcome->result != RESULT_WARNING))
        return NULL;
    json_t *hosts = transcript_hosts(startup);
    unsigned circumstances = (json_array_size(hosts) > 1 ? WHEN_SEVERAL_HOSTS : WHEN_ONE_HOST) |
                             (outcome->cause == CAUSE_ERROR ? WHEN_REFUSED : WHEN_ACCEPTED) |
                             (outcome->cause == CAUSE_CRASH ? WHEN_CRASHED : 0) |
                             WHEN_THREAD_MULTIPLE; /* only rows for the probe `threads` ask */
    json_decref(hosts);
    return known_fault_of_probe(startup->version, probe_specs[probe].name, circumstances);
}

/* With `fault`, only the probes that have failed from it. */
static void retry(struct examination *examination, const struct known_fault *fault,
                  json_t *settings) {
    bool wanted[PROBE_COUNT] = {false};
    for (int probe = 0; probe < PROBE_FINALIZE; probe++) {
        struct probe_report *report = &examination->probes[probe];
        wanted[probe] = report->outcome.result == RESULT_FAIL &&
                        (!fault || report->fault == fault) &&
                        !(report->retry.evidence && report->retry.result == RESULT_PASS);
        if (wanted[probe]) {
            outcome_free(&report->retry);
            json_decref(report->retry_settings);
            report->retry_settings = json_incref(settings);
        }
    }
    try_all(examination, wanted, settings);
}

static void retry_failures(struct examination *examination) {
    for (const struct known_fault *fault = known_faults; fault->name; fault++) {
        const char *value = fault->setting ? strchr(fault->setting, '=') : NULL;
        if (!value)
            continue;
        json_t *settings =
            PACK("{s%s}", fault->setting, (size_t)(value - fault->setting), value + 1);
        retry(examination, fault, settings);
        json_decref(settings);
    }
    if (json_object_size(examination->startup.transcript.settings) > 0)
        retry(examination, NULL, examination->startup.transcript.settings);
}

bool retry_lacked_shared_memory(const struct examination *examination, int probe) {
    return examination->probes[probe].retry_settings == examination->startup.transcript.settings;
}

void examination_complete(struct examination *examination) {
    bool wanted[PROBE_COUNT];
    memcpy(wanted, examination->plan->chosen, sizeof wanted);
    wanted[PROBE_STARTUP] = false;
    try_all(examination, wanted, NULL);
    conclude_endings(examination);
    for (int probe = 0; probe < PROBE_COUNT; probe++)
        examination->probes[probe].fault = fault_behind(examination, probe);
    /* Last, so that a lack of time costs a remedy and not a finding. */
    retry_failures(examination);
    examination->seconds = monotonic_seconds() - examination->plan->began;
}

int examination_count(const struct examination *examination, enum result result) {
    int count = 0;
    for (int probe = 0; probe < PROBE_COUNT; probe++)
        count +=
            examination->plan->chosen[probe] && examination->probes[probe].outcome.result == result;
    return count;
}

bool examination_is_complete(const struct examination *examination) {
    int jobs = 0;
    for (int probe = PROBE_STARTUP + 1; probe < PROBE_FINALIZE; probe++)
        jobs += examination->plan->chosen[probe];
    return examination_count(examination, RESULT_UNFINISHED) == 0 &&
           (jobs == 0 || examination_count(examination, RESULT_SKIPPED) < jobs);
}

void examination_free(struct examination *examination) {
    transcript_free(&examination->startup.transcript);
    for (int probe = 0; probe < PROBE_COUNT; probe++) {
        outcome_free(&examination->probes[probe].outcome);
        outcome_free(&examination->probes[probe].retry);
        json_decref(examination->probes[probe].retry_settings);
    }
}
