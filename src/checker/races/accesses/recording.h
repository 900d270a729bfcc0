/* The `memory` level. A feed records each thread's loads and stores. They are submitted at the
 * thread's next MPI call or synchronisation, since its clock stands still until then. */
#pragma once

#include "checker/races/state.h"

PRELOADED_THREAD_LOCAL(struct recorder *, own_recorder);

/* Before the ranks agree on a level. False if this process has no feed. */
bool recording_is_possible(void);

/* Collective, once the ranks have agreed. `log_size` is each thread's, in bytes. */
void recording_start(size_t log_size);

/* Around what is not the program's own doing. recording_pause submits what the thread has recorded,
 * and takes the race lock for that. */
void recording_pause(void);
void recording_resume(void);

/* Before anything touches this thread's recorder, so that the engine does not meanwhile. */
void recording_catch_up(void);

/* Does not submit the thread's log. */
void recording_set_paused(bool is_paused);

/* Whether the loads of the code there are seen, and so its polling. */
bool recording_covers(const void *code);

/* For each MPI call. One from code whose loads are not seen shows that the program may poll unseen.
 */
void recording_note_caller(const void *place);

/* Forgets the accesses to this thread's stack below `address`, where its next task will have other
 * private variables. Needs the race lock. */
void forget_stack_below(const void *address);
