/* Order that threads make with atomics of their own. The engine sees those as plain loads and
 * stores, so it goes by one thread polling what another has stored. All this needs the guard. */
#pragma once

#include "checker/races/core/thread_state.h"
#include "instrument/feed.h"

/* Puts the strand after the other threads, if its log shows that it has heard from one. */
void handovers_find(struct thread_state *thread, const struct recorder *own);

/* For an overtaken log, which is dropped: a third thread may yet read a flag in it. */
void handovers_keep_stores(const struct recorder *recorder);
