/* Takes accesses out of their lists when they complete, and delivers them. Needs the race lock. */
#pragma once

#include "checker/races/mpi/window.h"

void pending_complete(struct thread_state *thread, struct race_window *window,
                      struct target *target, bool is_remote, struct callsite call);

/* Completes the local part of the operation that was issued at that step. */
void pending_complete_one(struct thread_state *thread, struct race_window *window,
                          struct target *target, uint64_t issued, struct callsite call);

/* Completes a lock's epoch or an assertion, which is in no list. */
void pending_conclude(struct thread_state *thread, struct race_window *window,
                      struct target *target, const struct pending *pending,
                      enum window_address where);

/* Takes a target's accesses as complete now. Those whose lock or post may be still to come lack its
 * order, and are dropped. */
void pending_end_early(struct thread_state *thread, struct race_window *window,
                       struct target *target);

/* For accesses that will never complete. They are compared unless a grant or post is missing. */
void pending_abandon(struct thread_state *thread, struct race_window *window);
void pending_abandon_all(struct thread_state *thread);

void pending_discard(struct target *target);
