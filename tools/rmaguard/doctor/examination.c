#include "examination.h"

#include "allocate.h"
#include "base/message.h"
#include "base/options.h"
#include "child.h"
#include "keeper.h"
#include "launcher_flags.h"

#include <stdlib.h>

/* Shares of the time limit, so that a longer one also tries harder and waits longer. */
#define WORK_SHARE (1.0 / 60)
#define PATIENCE_SHARE (1.0 / 12)
#define LEAST_PATIENCE 2.0
#define JOB_SHARE 0.5

static double time_left(const struct examination *examination) {
    return examination->began + examination->plan->time_limit - KEEPER_GRACE - monotonic_seconds();
}

/* `settings` may be NULL. */
static char **command_for(const struct plan *plan, int probe, double seconds, json_t *settings) {
    size_t count = 0;
    while (plan->launcher[count])
        count++;
    char **command =
        allocate(count + ARGUMENT_SETTINGS + json_object_size(settings) + 1, sizeof *command);
    for (size_t i = 0; i < count; i++)
        command[i] = copy_of(plan->launcher[i]);
    char **own = command + count;
    own[0] = copy_of(plan->prober);
    own[ARGUMENT_PROBE] = copy_of(probe_specs[probe].name);
    own[ARGUMENT_WORK] = formatted("%.0f", 1000 * WORK_SHARE * plan->time_limit);
    own[ARGUMENT_LIFETIME] = formatted("%.0f", seconds + 2 * KEEPER_GRACE);
    own[ARGUMENT_MPI] = copy_of(plan->mpi);
    own += ARGUMENT_SETTINGS;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, name, value)
        *own++ = formatted("%s=%s", name, json_string_value(value));
    return command;
}

static void launch(const struct examination *examination, int probe, json_t *settings,
                   struct job *job) {
    const struct plan *plan = examination->plan;
    say("doctor: %4.1f s: %s%s", monotonic_seconds() - examination->began, probe_specs[probe].name,
        settings ? ", with shared memory off" : "");
    /* No probe may use up the time of all others, but without the first there are no others. */
    double share = JOB_SHARE * plan->time_limit + examination->startup.seconds;
    double left = time_left(examination);
    double patience = PATIENCE_SHARE * plan->time_limit;
    struct job_limits limits = {
        .seconds = probe == PROBE_STARTUP || left < share ? left : share,
        .patience = patience > LEAST_PATIENCE ? patience : LEAST_PATIENCE,
        /* One hang in MPI_Finalize tells enough, and each costs seconds. */
        .awaits_end = settings || examination->probes[PROBE_FINALIZE].outcome.cause != CAUSE_HANG};
    char **command = command_for(plan, probe, limits.seconds, settings);
    job_run(job, command, limits);
    launcher_flags_free(command);
}

/* NULL if a job can be started. */
static const char *obstacle(const struct examination *examination) {
    if (jobs_interruption())
        return "not run: interrupted";
    if (time_left(examination) <= 0)
        return "not run: time ran out; raise --time-limit";
    return NULL;
}

/* The first failure is kept, or else the first ending that could not be awaited. */
static void note_ending(struct examination *examination, int probe, const struct job *job) {
    struct outcome *kept = &examination->probes[PROBE_FINALIZE].outcome;
    struct outcome ending = outcome_of_ending(job);
    examination->clean_endings += ending.result == RESULT_PASS;
    bool is_news =
        ending.evidence &&
        (!kept->evidence || (ending.result == RESULT_FAIL && kept->result != RESULT_FAIL));
    if (!is_news) {
        outcome_free(&ending);
        return;
    }
    outcome_free(kept);
    *kept = ending;
    kept->seconds = 0;
    kept->evidence = formatted("after %s: %s", probe_specs[probe].name, ending.evidence);
    free(ending.evidence);
}

static void judge(struct examination *examination, int probe, const struct job *job) {
    struct outcome *outcome = &examination->probes[probe].outcome;
    *outcome = outcome_of_checks(job);
    if (probe_specs[probe].is_promised)
        note_ending(examination, probe, job);
    else if (outcome->result == RESULT_FAIL)
        outcome->result = RESULT_WARNING;
}

static void try_probe(struct examination *examination, int probe) {
    bool can_start = examination->probes[PROBE_STARTUP].outcome.result == RESULT_PASS;
    const char *why_not = can_start ? obstacle(examination) : "not run: startup did not pass";
    if (why_not) {
        examination->probes[probe].outcome =
            outcome_without_job(RESULT_UNFINISHED, copy_of(why_not));
        return;
    }
    struct job job;
    launch(examination, probe, NULL, &job);
    judge(examination, probe, &job);
    transcript_free(&job.transcript);
}

static void retry_probe(struct examination *examination, int probe) {
    struct outcome *retry = &examination->probes[probe].retry;
    const char *why_not = obstacle(examination);
    if (why_not) {
        *retry = outcome_without_job(RESULT_UNFINISHED, copy_of(why_not));
        return;
    }
    struct job job;
    launch(examination, probe, examination->startup.transcript.settings, &job);
    *retry = outcome_of_checks(&job);
    struct outcome ending = outcome_of_ending(&job);
    if (ending.result == RESULT_FAIL)
        append(&retry->evidence, "; but afterwards %s", ending.evidence);
    outcome_free(&ending);
    transcript_free(&job.transcript);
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
    *examination = (struct examination){.plan = plan, .began = monotonic_seconds()};
    launch(examination, PROBE_STARTUP, NULL, &examination->startup);
    judge(examination, PROBE_STARTUP, &examination->startup);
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

void examination_complete(struct examination *examination) {
    for (int probe = PROBE_STARTUP + 1; probe < PROBE_FINALIZE; probe++)
        if (examination->plan->chosen[probe])
            try_probe(examination, probe);
    conclude_endings(examination);
    /* Last, so that a lack of time costs a remedy and not a finding. */
    bool knows_settings = json_object_size(examination->startup.transcript.settings) > 0;
    for (int probe = PROBE_STARTUP; probe < PROBE_FINALIZE && knows_settings; probe++)
        if (examination->probes[probe].outcome.result == RESULT_FAIL)
            retry_probe(examination, probe);
    examination->seconds = monotonic_seconds() - examination->began;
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
    }
}
