/* What the user has asked for, and the launches that follow from it. */
#pragma once

#include "job.h"

struct plan {
    char **launcher; /* ends with NULL */
    char *prober;
    char *mpi; /* ARGUMENT_MPI */
    int time_limit;
    double began;
    bool chosen[PROBE_COUNT];
};

/* Why no further job can be started, or NULL. */
const char *plan_obstacle(const struct plan *plan);

/* Runs `first`, and in the same job those of the `wanted` after it that can share one. `settings`
 * are for the ranks' environment, or NULL. Returns the job's spec. */
struct job_spec plan_launch(const struct plan *plan, int first, const bool wanted[PROBE_COUNT],
                            json_t *settings, struct job *job);
