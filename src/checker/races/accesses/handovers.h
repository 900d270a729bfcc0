/* Order that threads make with atomics of their own. The engine sees those as plain loads and
 * stores, so we go by one thread polling what another has stored. Needs the race lock. */
#pragma once

#include "checker/races/core/thread_state.h"
#include "instrument/feed.h"

static inline struct address_range bytes_of(const struct run *run) {
    return (struct address_range){run->first, run->end};
}

static inline bool could_be_flag(const struct run *run) {
    return run->end - run->first <= LARGEST_FLAG;
}

/* Puts the thread after the others, if its log shows that it has polled a store of theirs. */
void handovers_find(struct thread_state *thread, const struct recorder *own);

/* For an overtaken log, which is dropped: a third thread may yet read a flag in it. */
void handovers_keep_stores(const struct recorder *recorder);
