/* Runs the chosen probes within the time limit, and then the failed ones with other settings: first
 * the one that cures a known fault, then those that turn shared memory off. */
#pragma once

#include "common/known_faults.h"
#include "outcome.h"
#include "plan.h"

struct probe_report {
    struct outcome outcome;
    const struct known_fault *fault; /* that it has probably failed from, or NULL */
    struct outcome retry;            /* its evidence is NULL if there was none */
    json_t *retry_settings;
};

struct examination {
    const struct plan *plan;
    double seconds;
    struct job startup; /* its transcript describes the library and the hosts */
    struct probe_report probes[PROBE_COUNT];
    int clean_endings;
};

/* Runs the first probe. Returns 0; or, after saying why there is nothing to examine, the status
 * to end with. */
int examination_begin(struct examination *examination, const struct plan *plan);

void examination_complete(struct examination *examination);

/* Whether the probe's retry had shared memory off, and not the setting for its known fault. */
bool retry_lacked_shared_memory(const struct examination *examination, int probe);

/* How many of the chosen probes have that result. */
int examination_count(const struct examination *examination, enum result result);

/* Whether the chosen probes came to an end, and did more than start the job. */
bool examination_is_complete(const struct examination *examination);

void examination_free(struct examination *examination);
