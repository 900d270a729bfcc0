/* The order that locks, atomics and flags give. One side releases its clock to slots of the
 * target's before the program's call, and the other reads them after its own. These functions need
 * the race lock, and on a window that spans hosts they leave it for a while. */
#pragma once

#include "checker/races/mpi/window.h"

static inline uint64_t key_for(const struct race_window *window, enum slot_purpose purpose) {
    return WINDOW_KEYS | window->common->id * PURPOSES | purpose;
}

/* Does not advance the thread's time: the caller decides that. Returns whether the last slot may
 * have gained anything. Changes `keys`. */
bool slots_release(struct thread_state *thread, struct race_window *window,
                   const struct target *target, uint64_t *keys, size_t count);

/* Joins the slots' clocks into `clock`, which is not the thread's own. */
void slots_read(struct thread_state *thread, struct race_window *window,
                const struct target *target, const uint64_t *keys, size_t count, tick *clock);

/* Before an operation that may write a flag. Returns whether its target may learn anything. */
bool release_flag(struct thread_state *thread, struct race_window *window,
                  const struct target *target, struct flag flag, bool is_atomic);

/* After the fetches from a target have completed, if they may have read flags. */
void acquire_after_fetches(struct thread_state *thread, struct race_window *window,
                           struct target *target);

/* After the load at `place` has polled those bytes of this rank's window. Keeps the lock. */
void acquire_after_load(struct thread_state *thread, struct race_window *window,
                        const struct target *own, struct address_range bytes,
                        struct callsite place);

/* The rank may have stored a flag for others to fetch. */
void release_stores(struct thread_state *thread, struct race_window *window);

/* On a shared window, whose ranks may also poll each other's memory. */
void release_to_host(struct thread_state *thread, const struct race_window *window);
