/* A thread in each process that turns a hang into a diagnosis. It makes no MPI call.
 *
 * When its rank has stood in one call for a second, it puts a snapshot on the host's board. The
 * first such rank of each host passes them on, and one of those judges. */
#pragma once

#include "checker/deadlock/dependencies.h"
#include "checker/deadlock/stall.h"
#include "common/options.h"

#define TICK (250 * MILLISECOND)

struct watch_orders {
    int ranks;
    struct request_format requests;
    const struct options *options;
    bool any_enforces; /* among all ranks */
    const char *job_id;
    /* Before the process ends. Only the rank that is to print the summary is told why. */
    void (*last_words)(const char *why);
};

void sleep_until(uint64_t time);

/* False if no thread can be started. */
bool watchdog_start(const struct watch_orders *orders);

void watchdog_stop(void);
