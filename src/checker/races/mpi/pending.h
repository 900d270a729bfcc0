/* The lists of accesses that have been issued and have not completed. Needs the race lock. */
#pragma once

#include "checker/races/core/known_sites.h"
#include "checker/races/mpi/pending_counts.h"

/* An access outside RMA that begins and ends now, with no bytes yet. The caller drops its issue
 * clock, which is NULL without memory. */
struct completed_access pending_instant(struct thread_state *thread, struct callsite call,
                                        enum record_kind kind, uint32_t traits);

/* Counts a message's buffer that lies in this rank's window memory. */
void pending_count_own(int change);

/* For a message that begins while buffers are pending. They are compared when they complete. */
void pending_meet_buffers(struct race_window *window, const struct completed_access *message);

/* Adds a copy, which holds the issue clock anew, or merges the access with an earlier one. */
void pending_add(struct race_window *window, struct target *target, bool ends_locally,
                 const struct pending *pending);

/* Starts an access with no bytes yet. The caller drops its issue clock, NULL without memory. */
INLINE void pending_begin(struct pending *pending, struct thread_state *thread,
                          struct callsite call, enum record_kind kind, enum record_epoch epoch) {
    pending->bytes = (struct address_range){0};
    pending->site = known_site_of(call)->code;
    pending->issued = ++thread_states.steps;
    pending->checksum = 0;
    pending->issue_time = thread_stamp_issue(thread);
    pending->issue_clock = thread_snapshot(thread);
    pending->issuer = thread;
    pending->thread = call.thread;
    pending->phase = 0;
    pending->kind = (uint8_t)kind;
    pending->epoch = (uint8_t)epoch;
    pending->traits = pending->reduction = pending->element = 0;
    pending->is_requested = pending->is_in_window = false;
}
