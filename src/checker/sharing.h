/* Shared windows whose ranks cannot all share memory. */
#pragma once

#include "model/window.h"

void report_spanning_hosts(struct callsite call, int ranks, int ranks_here, bool served);

struct remote_access {
    const struct access *access;
    struct callsite query;
    int target;
    size_t offset;
    const char *own_host;
    const char *target_host;
};

void report_remote_access(struct window *window, const struct remote_access *remote);
