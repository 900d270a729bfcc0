/* What a job means for its probe. */
#pragma once

#include "job.h"

enum result {
    RESULT_PASS,
    RESULT_FAIL,
    RESULT_WARNING,
    RESULT_SKIPPED,
    RESULT_UNFINISHED,
    RESULTS
};

enum cause { CAUSE_NONE, CAUSE_CHECK, CAUSE_ERROR, CAUSE_CRASH, CAUSE_HANG, CAUSES };

extern const char *const result_names[RESULTS];
extern const char *const cause_names[CAUSES]; /* NULL for none */

struct outcome {
    enum result result;
    enum cause cause;
    char *evidence;
    json_t *output; /* of the launcher and the library, where it may explain the result; or NULL */
    double seconds;
};

/* `stage` is at most the one that the job ended in. Never a warning: that depends on the probe. */
struct outcome outcome_of_stage(const struct job *job, int stage);

/* Of MPI_Finalize, for a job that got through all its probes. A pass has no evidence. */
struct outcome outcome_of_ending(const struct job *job);

/* Takes over `evidence`. */
struct outcome outcome_without_job(enum result result, char *evidence);

void outcome_free(struct outcome *outcome);
