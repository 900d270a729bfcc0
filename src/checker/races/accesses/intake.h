/* Makes access records of the loads and stores in a thread's log. Needs the race lock. */
#pragma once

#include "checker/races/core/thread_state.h"
#include "instrument/feed.h"

/* The recorder must have been closed, so that all its runs are in its log. */
void intake_submit(struct thread_state *thread, const struct recorder *recorder);

/* The process's stores so far can now be seen by others, and it can see those that it is after. */
void note_memory_fence(struct thread_state *thread);
