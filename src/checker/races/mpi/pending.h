/* Accesses from their issue to their completion. Needs the race lock. */
#pragma once

#include "checker/races/core/known_sites.h"
#include "checker/races/mpi/window.h"

/* False if there is no memory. */
bool pending_start(void);

/* How many accesses of this process's are pending, and how many of those are buffers. */
INTERNAL size_t pending_count, pending_buffers;

/* An access outside RMA that begins and ends now, with no bytes yet. The caller drops its issue
 * clock, which is NULL without memory. */
struct completed_access pending_instant(struct thread_state *thread, struct callsite call,
                                        enum record_kind kind, uint32_t traits);

/* Counts a message's buffer that lies in this rank's window memory. */
void pending_count_own(int change);

/* For a message that begins while buffers are pending. They are compared when they complete. */
void pending_meet_buffers(struct race_window *window, const struct completed_access *message);

/* A step for the program's own accesses. Nothing that is issued later merges across it. */
uint64_t pending_new_step(void);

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

void pending_complete(struct thread_state *thread, struct race_window *window,
                      struct target *target, bool is_remote, struct callsite call);

/* Completes the local part of the operation that was issued at that step. */
void pending_complete_one(struct thread_state *thread, struct race_window *window,
                          struct target *target, uint64_t issued, struct callsite call);

/* Completes a lock's epoch or an assertion, which is in no list. */
void pending_conclude(struct thread_state *thread, struct race_window *window,
                      struct target *target, const struct pending *pending,
                      enum window_address where);

/* For accesses that will never complete. They are compared unless a grant or post is missing. */
void pending_abandon(struct thread_state *thread, struct race_window *window);
void pending_abandon_all(struct thread_state *thread);

void pending_discard(struct target *target);
