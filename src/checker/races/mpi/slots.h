/* The order that locks, atomics and flags give. One side releases its clock to slots of the
 * target's before the program's call, and the other reads them after its own. These functions need
 * the race lock, and on a window that spans hosts they leave it for a while. */
#pragma once

#include "checker/races/mpi/window.h"

static inline uint64_t key_for(const struct race_window *window, enum slot_purpose purpose) {
    return WINDOW_KEYS | window->common->id * PURPOSES | purpose;
}

/* For MPI_Win_sync, in a host's slots only. It is odd, and so no flag's key. */
static inline uint64_t key_for_sync(const struct race_window *window) {
    return (window->common->id << 2 | 1) & ~WINDOW_KEYS;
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

/* What fetches from another host have learnt. All zeros is nothing. */
struct fetched_clocks {
    struct clock_snapshot *certain;
    struct clock_snapshot *assumed;
    enum assumption assumption;
};

/* Drops them too. */
void acquire_fetched(struct thread_state *thread, struct fetched_clocks fetched);

/* Across hosts, once all the lock epoch's operations have reached their target. In one round trip:
 * releases the time at which they will complete to `own_key`, joins the slots of `keys` into
 * `clock`, and returns what their fetches have learnt, for acquire_fetched.
 * A later release is skipped unless the thread has learnt something. */
struct fetched_clocks exchange_before_unlock(struct thread_state *thread,
                                             struct race_window *window, struct target *target,
                                             uint64_t own_key, const uint64_t *keys, size_t count,
                                             tick *clock);

enum { LARGEST_LOAD_WITH_KEYS = 256 };

/* After a load of those bytes of this rank's window. `poll` is its place if it polls. Keeps the
 * lock. */
void acquire_after_load(struct thread_state *thread, struct race_window *window,
                        const struct target *own, struct address_range bytes, struct callsite poll);

/* The rank may have stored a flag for others to fetch. */
void release_stores(struct thread_state *thread, struct race_window *window);

/* On a shared window, whose ranks may also poll each other's memory. */
void release_to_host(struct thread_state *thread, const struct race_window *window);
