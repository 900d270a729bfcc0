/* A thread in each process that turns a hang into a diagnosis. It makes no MPI call.
 *
 * When its rank has been in one call for a second (stall.h), it publishes a snapshot (capture.h).
 * Each host's leader, its longest stalled rank, gathers those. One reduces the wait-for graph
 * (wait_graph.h), has the result confirmed (confirmation.h), and reports it (deadlock_report.h). */
#pragma once

#include "checker/deadlock/dependencies.h"
#include "checker/deadlock/spinning.h"
#include "common/options.h"

struct watchdog_config {
    int ranks;
    struct request_format requests;
    const struct options *options;
    bool any_enforces; /* among all ranks */
    caller_forgetter *forget_caller;
    const char *library; /* its short name, which lasts */
    const char *job_id;  /* read by watchdog_start alone */
    /* Called before the process ends. Only the rank that is to print the summary is told why. */
    void (*before_exit)(const char *why);
};

/* False if no thread can be started. */
bool watchdog_start(const struct watchdog_config *config);

void watchdog_stop(void);
