#include "checker/deadlock/idleness.h"

#include "checker/deadlock/reentry.h"
#include "checker/deadlock/thread_scan.h"
#include "checker/deadlock/thread_sleep.h"
#include "os/clock.h"

#define BETWEEN_SCANS SECOND

/* A runtime's helper that wakes now and then is not the program at work. */
enum { BUSY_IF_ONE_PART_IN = 100 };

/* Opens no file, so a process that computes pays next to nothing. */
static uint64_t hash_callers(const struct activity *activities) {
    uint64_t hash = 0;
    for (const struct activity *each = activities; each; each = each->next) {
        bool is_in_call = activity_current(each).wait_kind != IDLE;
        hash += hash_mix(hash_mix(each->thread, load_relaxed(each->serial)),
                         is_in_call ? 0 : processor_time_of(each->thread));
    }
    return hash;
}

/* A timer runs out by itself, and a child may be doing the work. */
static bool may_caller_go_on(const struct activity *activities) {
    for (const struct activity *each = activities; each; each = each->next) {
        if (activity_current(each).wait_kind != IDLE)
            continue;
        enum sleep_kind kind = sleep_of(each->thread).kind;
        if (kind == SLEEP_NONE || kind == SLEEP_FOR_TIME || has_child_process())
            return true;
    }
    return false;
}

uint64_t idle_since(const struct activity *activities, uint64_t now) {
    static uint64_t callers;
    static uint64_t others_time;
    static uint64_t scanned_ns;
    static uint64_t since_ns;
    uint64_t hash = hash_callers(activities);
    if (hash != callers) {
        callers = hash;
        scanned_ns = now;
        since_ns = 0;
    }
    if (now - scanned_ns < BETWEEN_SCANS)
        return since_ns;
    uint64_t time = 0;
    bool is_idle = time_other_threads(activities, &time) &&
                   time - others_time < (now - scanned_ns) / BUSY_IF_ONE_PART_IN &&
                   !may_caller_go_on(activities) && !doubt_from_hooks();
    if (!is_idle || !since_ns)
        since_ns = is_idle ? scanned_ns : 0;
    others_time = time;
    scanned_ns = now;
    return since_ns;
}
