/* Makes deeds of what a thread has recorded. Both need the guard. */
#pragma once

#include "checker/races/core/thread_state.h"
#include "instrument/feed.h"

/* Its runs are all in its log. */
void take_in(struct thread_state *thread, const struct recorder *recorder);

/* The process's stores so far can now be seen by others, and it can see what it has heard of. */
void note_memory_fence(struct thread_state *thread);
