/* How long this process's threads have been in their calls. All of this needs activities_lock. */
#pragma once

#include "checker/deadlock/snapshot.h"
#include "os/clock.h"
#include "state/activity.h"

/* A shorter wait is no stall. */
#define SHORTEST_STALL SECOND

struct stall {
    uint64_t since_ns;      /* of the longest stall, or 0 if there is none */
    uint64_t stalled_calls; /* a hash of which calls have stalled */
    uint64_t position_hash; /* a hash of every thread's place; 0 if one can move */
    uint64_t outside_ns;    /* for how long no thread has been in a call */
    enum doubt doubt;       /* why position_hash is 0, if the reason is not plain */
    bool is_idle;           /* it has made no progress for the stall time */
};

static inline bool stall_differs(const struct stall *a, const struct stall *b) {
    return a->stalled_calls != b->stalled_calls || a->position_hash != b->position_hash ||
           a->doubt != b->doubt || a->is_idle != b->is_idle;
}

/* Looks at every thread, and updates what was seen of each. */
struct stall stall_detect(struct activity *activities, uint64_t now);

/* A process is idle if for `limit_ns` no thread has entered or left a call, or worked outside one.
 * It then counts as stalled, even with no thread in a call. Call this at each tick. */
void stall_note_idleness(struct stall *stall, const struct activity *activities, uint64_t limit_ns,
                         uint64_t now);

/* As of the last `stall_detect`. */
bool activity_is_stalled(const struct activity *activity, uint64_t now);
bool activity_is_polling(const struct activity *activity, uint64_t now);
