/* The lists of accesses that have been issued and have not completed. Needs the race lock. */
#pragma once

#include "checker/races/core/known_sites.h"
#include "checker/races/mpi/window.h"

/* False if there is no memory. */
bool pending_start(void);

/* How many accesses of this process's are pending, and how many of those are buffers. */
INTERNAL size_t pending_count, pending_buffers;

INTERNAL struct pending_tally {
    uint32_t *at_rank; /* how many touch each rank's memory */
    uint64_t last_completion;
    struct {
        size_t stores;
        uint64_t first_issued; /* since there was none */
        uint64_t last_issued;
        bool have_met; /* some have been delivered, to be compared with the others */
    } buffers;
} pending_tally;

INLINE void pending_count_at(const struct target *target, const struct pending *pending,
                             int change) {
    pending_count += (size_t)change;
    if (!is_local(pending->kind)) {
        pending_tally.at_rank[target->world_rank] += (uint32_t)change;
        return;
    }
    pending_buffers += (size_t)change;
    pending_tally.buffers.stores += pending->kind == RECORD_STORE ? (size_t)change : 0;
    pending_tally.at_rank[job.rank] += pending->is_in_window ? (uint32_t)change : 0;
}

/* An access outside RMA that begins and ends now, with no bytes yet. The caller drops its issue
 * clock, which is NULL without memory. */
struct completed_access pending_instant(struct thread_state *thread, struct callsite call,
                                        enum record_kind kind, uint32_t traits);

/* Counts a message's buffer that lies in this rank's window memory. */
void pending_count_own(int change);

/* For a message that begins while buffers are pending. They are compared when they complete. */
void pending_meet_buffers(struct race_window *window, const struct completed_access *message);

/* A step for the program's own accesses. Nothing that is issued later merges across it. */
INLINE uint64_t pending_new_step(void) {
    return pending_tally.last_completion = ++thread_states.steps;
}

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
