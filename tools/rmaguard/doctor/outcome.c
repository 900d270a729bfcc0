#include "outcome.h"

#include "allocate.h"

#include <stdlib.h>

const char *const result_names[RESULTS] = {"pass", "fail", "warning", "skipped", "unfinished"};
const char *const cause_names[CAUSES] = {NULL, "check", "error", "crash", "hang"};

struct outcome outcome_without_job(enum result result, char *evidence) {
    return (struct outcome){.result = result, .evidence = evidence};
}

static struct outcome outcome(const struct job *job, enum result result, enum cause cause,
                              char *evidence) {
    bool needs_explaining = result == RESULT_UNFINISHED || cause > CAUSE_CHECK;
    return (struct outcome){.result = result,
                            .cause = cause,
                            .evidence = evidence,
                            .output = needs_explaining ? json_incref(job->transcript.output) : NULL,
                            .seconds = job->ended -
                                       job_stage_began(job, transcript_stage(&job->transcript))};
}

static char *with_places(const struct job *job, char *text) {
    const struct transcript *said = &job->transcript;
    if (said->started == 0) {
        append(&text, " before the launcher had started a probe");
    } else if (!transcript_all_joined(said)) {
        append(&text, " before MPI_Init had returned on all of %d processes", said->started);
    } else if (json_object_size(said->places) > 0) {
        char *places = transcript_places(said);
        append(&text, "; last seen: %s", places);
        free(places);
    }
    return text;
}

static struct outcome of_failure(const struct job *job) {
    const struct transcript *said = &job->transcript;
    enum cause cause = said->failure == RECORD_WRONG   ? CAUSE_CHECK
                       : said->failure == RECORD_ERROR ? CAUSE_ERROR
                                                       : CAUSE_CRASH;
    return outcome(job, RESULT_FAIL, cause, copy_of(said->failure_text));
}

static struct outcome of_exit(const struct job *job) {
    if (job->transcript.started == 0)
        return outcome(job, RESULT_UNFINISHED, CAUSE_NONE,
                       formatted("the launcher exited with status %d and started no probe, or did "
                                 "not pass its output on; give it its flags but no program",
                                 job->status));
    char *text = with_places(job, formatted("the job ended with status %d", job->status));
    return job->status == 0 ? outcome(job, RESULT_UNFINISHED, CAUSE_NONE, text)
                            : outcome(job, RESULT_FAIL, CAUSE_CRASH, text);
}

/* For a job that has not done what it should. */
static struct outcome of_early_end(const struct job *job) {
    if (job->transcript.failure)
        return of_failure(job);
    if (job->transcript.unusable)
        return outcome(job, RESULT_UNFINISHED, CAUSE_NONE, copy_of(job->transcript.unusable));
    if (job->end == JOB_EXITED)
        return of_exit(job);
    if (job->end == JOB_HUNG)
        return outcome(
            job, RESULT_FAIL, CAUSE_HANG,
            with_places(job, formatted("it hung: no progress for %.1f s", job->silence)));
    char *why = copy_of(job->end == JOB_INTERRUPTED ? "interrupted" : "time ran out");
    return outcome(job, RESULT_UNFINISHED, CAUSE_NONE, with_places(job, why));
}

struct outcome outcome_of_stage(const struct job *job, int stage) {
    if (stage == transcript_stage(&job->transcript))
        return of_early_end(job);
    const struct verdict *verdict = &job->transcript.verdicts[stage];
    return (struct outcome){.result = verdict->kind == RECORD_PASSED ? RESULT_PASS : RESULT_SKIPPED,
                            .evidence = copy_of(verdict->text),
                            .seconds = verdict->time - job_stage_began(job, stage)};
}

struct outcome outcome_of_ending(const struct job *job) {
    const struct transcript *said = &job->transcript;
    bool is_clean = !said->failure && said->ended >= said->size;
    return is_clean ? outcome_without_job(RESULT_PASS, NULL) : of_early_end(job);
}

void outcome_free(struct outcome *outcome) {
    free(outcome->evidence);
    json_decref(outcome->output);
    *outcome = (struct outcome){0};
}
