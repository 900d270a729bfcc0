#include "checker/deadlock/stall.h"

#include "checker/deadlock/reentry.h"
#include "checker/deadlock/thread_scan.h"
#include "checker/deadlock/thread_sleep.h"
#include "report/recent_calls.h"
#include "state/thread_level.h"

/* A thread that tests less often than this is doing something else. */
#define LONGEST_POLL_GAP (5 * SECOND)
#define BETWEEN_SCANS SECOND

/* A runtime's helper that wakes now and then is not the program at work. */
enum { BUSY_IF_ONE_PART_IN = 100 };

static void update(struct activity *activity, uint64_t now) {
    struct last_sample *seen = &activity->seen;
    bool is_idle = activity_current(activity).wait_kind == IDLE;
    uint64_t serial = load_relaxed(activity->serial);
    if (is_idle || serial != seen->serial || !seen->since_ns)
        seen->since_ns = is_idle ? 0 : now;
    seen->serial = serial;

    uint64_t polls = load_relaxed(activity->polls);
    if (polls != seen->polls)
        seen->last_poll_ns = now;
    seen->polls = polls;
    uint64_t epoch = load_relaxed(activity->polled_epoch);
    bool is_polling =
        load_relaxed(activity->polled_window) && now - seen->last_poll_ns < LONGEST_POLL_GAP;
    if (!is_polling || epoch != seen->polled_epoch || !seen->polling_since_ns)
        seen->polling_since_ns = is_polling ? now : 0;
    seen->polled_epoch = epoch;
}

static bool has_lasted(uint64_t since, uint64_t now) {
    return since && now - since >= SHORTEST_STALL;
}

bool activity_is_stalled(const struct activity *activity, uint64_t now) {
    return has_lasted(activity->seen.since_ns, now);
}

bool activity_is_polling(const struct activity *activity, uint64_t now) {
    return !activity_is_stalled(activity, now) && has_lasted(activity->seen.polling_since_ns, now);
}

static uint64_t time_outside(const struct activity *activities, uint64_t now) {
    static uint64_t last_calls;
    static uint64_t since_ns;
    uint64_t calls = 0;
    bool is_inside = false;
    for (const struct activity *each = activities; each; each = each->next) {
        calls += load_relaxed(each->serial) + load_relaxed(each->polls);
        is_inside |= activity_current(each).wait_kind != IDLE;
    }
    for (const struct recent_calls *each = all_recent_calls; each; each = each->next)
        calls += load_relaxed(each->count);
    if (is_inside || calls != last_calls || !since_ns)
        since_ns = now;
    last_calls = calls;
    return now - since_ns;
}

struct stall stall_detect(struct activity *activities, uint64_t now) {
    struct stall stall = {.outside_ns = time_outside(activities, now)};
    int threads = 0;
    int stalled = 0;
    int in_calls = 0;
    bool finalizing = false;
    uint64_t places = 0;
    for (struct activity *each = activities; each; each = each->next, threads++) {
        update(each, now);
        uint64_t place =
            hash_mix(hash_mix(each->thread, each->seen.serial), load_relaxed(each->current));
        uint64_t since = each->seen.polling_since_ns;
        places += place;
        in_calls += each->seen.since_ns != 0;
        if (activity_is_stalled(each, now)) {
            since = each->seen.since_ns;
            union current current = activity_current(each);
            finalizing |= current.wait_kind != IDLE && current.call == CALL_Finalize;
            stalled += !is_held_up(each);
        } else if (activity_is_polling(each, now)) {
            place = hash_mix(each->thread, since);
        } else {
            continue;
        }
        stall.stalled_calls += place;
        if (!stall.since_ns || since < stall.since_ns)
            stall.since_ns = since;
    }
    if (!stalled || stalled < in_calls || activities_are_incomplete)
        return stall;
    /* A program whose threads have broken the level that it asked for may do so again. */
    bool others_matter =
        callers.level == LEVEL_MULTIPLE || (callers.level != LEVEL_SERIALIZED && threads > 1);
    stall.doubt = doubt_from_hooks();
    if (!stall.doubt)
        stall.doubt = doubt_from_handlers();
    if (!stall.doubt && others_matter && !finalizing)
        stall.doubt = doubt_from_other_threads(activities, &places);
    if (!stall.doubt)
        stall.position_hash = places | 1;
    return stall;
}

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

void stall_note_idleness(struct stall *stall, const struct activity *activities, uint64_t limit_ns,
                         uint64_t now) {
    static uint64_t last_hash;
    static uint64_t others_time;
    static uint64_t scanned_ns;
    static uint64_t since_ns; /* 0 if a thread has just made progress */
    uint64_t hash = hash_callers(activities);
    if (hash != last_hash) {
        last_hash = hash;
        scanned_ns = now;
        since_ns = 0;
    }
    if (now - scanned_ns >= BETWEEN_SCANS) {
        uint64_t time = 0;
        bool is_idle = time_other_threads(activities, &time) &&
                       time - others_time < (now - scanned_ns) / BUSY_IF_ONE_PART_IN &&
                       !may_caller_go_on(activities) && !doubt_from_hooks();
        if (!is_idle || !since_ns)
            since_ns = is_idle ? scanned_ns : 0;
        others_time = time;
        scanned_ns = now;
    }
    stall->is_idle = since_ns && now - since_ns >= limit_ns;
    if (stall->is_idle && !stall->since_ns)
        stall->since_ns = since_ns;
}
