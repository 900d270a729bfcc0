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

/* The probe's own checks. Never a warning: that depends on the probe. */
struct outcome outcome_of_checks(const struct job *job);

/* What came after them, in MPI_Finalize. Skipped if the job did not get there, or was not awaited.
 */
struct outcome outcome_of_ending(const struct job *job);

/* Takes over `evidence`. */
struct outcome outcome_without_job(enum result result, char *evidence);

void outcome_free(struct outcome *outcome);
