/* When a host may touch the shared folder. Long waits are common in correct programs, and the file
 * system is everyone's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeros before a wait's first visit. */
struct folder_schedule {
    uint64_t hurried_ns; /* the pauses grow with the time since */
    uint64_t next_ns;
    bool was_idle;
};

struct host_wait {
    uint64_t since_ns;
    int stall_time;
    uint32_t earlier_visits; /* waits that led to the folder, and then ended by themselves */
    bool is_idle;            /* all its ranks, for the stall time */
    bool is_urgent;          /* an inquiry is under way */
};

/* If it returns true, the visit counts as made. */
bool folder_visit_is_due(struct folder_schedule *schedule, const struct host_wait *wait,
                         uint64_t now);
