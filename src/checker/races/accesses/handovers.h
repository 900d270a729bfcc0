/* Threads may order themselves with atomics, which the engine sees as plain loads and stores. So a
 * thread whose log shows that it has polled another's store learns what that thread knew then.
 * Needs the race lock. */
#pragma once

#include "checker/races/state.h"

static inline struct address_range bytes_of(const struct run *run) {
    return (struct address_range){run->first, run->end};
}

static inline bool could_be_flag(const struct run *run) {
    return run->end - run->first <= LARGEST_FLAG;
}

/* Before the log is delivered. Marks the logs that it overtakes. */
void find_handovers(struct thread_state *thread, const struct recorder *own);

/* For an overtaken log, which is dropped: a third thread may yet read a flag in it. */
void keep_dropped_stores(struct thread_state *thread, const struct recorder *recorder);
