/* What each watchpoint is set for. Needs the race lock. */
#pragma once

#include "checker/races/core/access_record.h"
#include "instrument/watchpoints/watchpoints.h"

enum watch_purpose { WATCHES_NOTHING, WATCHES_BUFFER, WATCHES_WINDOW, WATCHES_SHARED_WINDOW };

/* A watch gives way to one of a higher priority. */
enum watch_priority { ONLY_TELLS_KIND = 1, IS_OPTIONAL, IS_SAMPLE, IS_FIRST_OF_SITE };

struct watch {
    enum watch_purpose purpose;
    enum watch_priority priority;
    uintptr_t address;
    bool sees_loads;
    bool has_ended;  /* its watchpoint is still to be cleared */
    uint64_t window; /* its id; this and the next two unless it watches a buffer */
    int rank;
    uint64_t address_at_owner;
    uint64_t first_store; /* the number of the delivery that had it, or 0 */
    int renewals_left;
    uint64_t hits_renewed; /* of its watchpoint, at the latest renewal */
};

INTERNAL struct watch watches[WATCHPOINTS];
INTERNAL _Atomic int watch_count;

/* False if every watchpoint has a watch of at least that priority. */
bool watch_begin(struct watch watch);

/* Adds a watch of only the stores to the same byte, which tells them from loads. */
bool watch_begin_partner(struct watch watch, enum watch_priority priority);

void watches_end(enum watch_purpose purpose);
void watches_end_on(uint64_t window);

/* For a buffer whose operation has completed. Makes no system call. */
INLINE void watches_end_in(struct address_range buffer) {
    for (struct watch *each = watches;
         UNLIKELY(load_relaxed(watch_count)) && each < watches + WATCHPOINTS; each++)
        each->has_ended |= each->purpose == WATCHES_BUFFER && buffer.first <= each->address &&
                           each->address < buffer.end;
}

/* Whether watches_maintain has anything to do. */
INLINE bool watches_need_care(void) {
    bool needs_care = false;
    for (int number = 0; number < WATCHPOINTS; number++)
        needs_care |=
            watches[number].purpose &&
            (watches[number].has_ended || watches[number].hits_renewed != watchpoint_hits[number]);
    return needs_care;
}

/* Clears those that have ended, and renews those that were hit, or else ends them. A watchpoint
 * slows accesses to the addresses around it too, so none is kept on a window while it may not
 * sample. */
void watches_maintain(bool may_sample);
