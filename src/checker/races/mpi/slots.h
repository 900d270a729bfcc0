/* The order that locks, atomics and flags give. One side releases its clock to a slot of the
 * target's before the program's call, and the other reads it after its own. These functions need
 * the race lock, and on a window that spans hosts they leave it for a while. */
#pragma once

#include "checker/races/mpi/window.h"

/* An atomic's element has its address for a key. */
static inline uint64_t key_for(const struct race_window *window, enum slot_purpose purpose) {
    return WINDOW_KEYS | window->common->id * PURPOSES | purpose;
}

/* Does not advance the thread's time: the caller decides that. */
void slot_release(struct thread_state *thread, struct race_window *window,
                  const struct target *target, uint64_t key);

/* Joins the slot's clock into `clock`, which is not the thread's own. */
void slot_read(struct thread_state *thread, struct race_window *window, const struct target *target,
               uint64_t key, tick *clock);

/* After the fetches from a target have completed, if they may have read flags. */
void acquire_after_fetches(struct thread_state *thread, struct race_window *window,
                           struct target *target);

/* The rank may have stored a flag for others to fetch. */
void release_stores(struct thread_state *thread, struct race_window *window);

/* On a shared window, whose ranks may also poll each other's memory. */
void release_to_host(struct thread_state *thread, const struct race_window *window);
