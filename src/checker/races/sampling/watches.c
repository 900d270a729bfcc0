#include "checker/races/sampling/watches.h"

enum { RENEWALS = 8 };

struct watch watches[WATCHPOINTS];
_Atomic int watch_count;

static void end(int number) {
    watch_count -= watches[number].purpose != WATCHES_NOTHING;
    watches[number] = (struct watch){0};
    watchpoint_clear(number);
}

bool watch_begin(struct watch watch) {
    int weakest = 0;
    for (int number = 0; number < WATCHPOINTS; number++) {
        if (watches[number].has_ended)
            watches[number].priority = 0;
        if (watches[number].priority < watches[weakest].priority)
            weakest = number;
    }
    if (watches[weakest].priority >= watch.priority)
        return false;
    watchpoint_set(weakest, watch.address, watch.sees_loads);
    watch_count += watches[weakest].purpose == WATCHES_NOTHING;
    watch.renewals_left = RENEWALS;
    watch.hits_renewed = watchpoint_hits[weakest];
    watches[weakest] = watch;
    return true;
}

bool watch_begin_partner(struct watch watch, enum watch_priority priority) {
    const bool needs_one = watch.sees_loads;
    watch.sees_loads = false;
    watch.priority = priority;
    return needs_one && watch_begin(watch);
}

void watches_end(enum watch_purpose purpose) {
    for (int number = 0; number < WATCHPOINTS; number++)
        watches[number].has_ended |= watches[number].purpose == purpose;
}

void watches_end_on(uint64_t window) {
    for (int number = 0; number < WATCHPOINTS; number++)
        watches[number].has_ended |= watches[number].purpose && watches[number].window == window;
}

void watches_maintain(bool may_sample) {
    for (int number = 0; number < WATCHPOINTS; number++) {
        struct watch *watch = &watches[number];
        const bool was_hit = watch->hits_renewed != watchpoint_hits[number];
        watch->has_ended |= !may_sample && watch->purpose > WATCHES_BUFFER;
        if (!watch->purpose || (!watch->has_ended && !was_hit))
            continue;
        if (watch->has_ended || watch->renewals_left-- == 0 ||
            (!may_sample && watch->priority < IS_FIRST_OF_SITE)) {
            end(number);
            continue;
        }
        watchpoint_renew(number);
        watch->hits_renewed = watchpoint_hits[number];
    }
}
