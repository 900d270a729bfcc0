/* Takes this rank's snapshot. */
#pragma once

#include "checker/deadlock/dependencies.h"
#include "checker/deadlock/stall.h"

struct capture_params {
    struct stall stall;
    struct request_format requests;
    uint64_t now;
    bool with_callers; /* only for threads that are very unlikely to move */
};

/* Writes this rank's snapshot into `room` bytes. Needs activities_lock. A thread that wakes
 * meanwhile can make it wrong, but never unsafe to read; and then the snapshot is not confirmed. */
void capture(struct snapshot *snapshot, size_t room, const struct activity *activities,
             const struct capture_params *params);
