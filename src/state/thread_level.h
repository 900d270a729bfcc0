/* Which threads may call MPI. */
#pragma once

#include "os/thread.h"

#include <stdatomic.h>
#include <stdbool.h>

enum thread_level { LEVEL_SINGLE, LEVEL_FUNNELED, LEVEL_SERIALIZED, LEVEL_MULTIPLE };

/* All zeros trusts every thread. */
INTERNAL struct callers {
    _Atomic uint32_t mask;
    _Atomic uint32_t trusted;
    enum thread_level level;
    uint32_t main_thread;
} callers;

/* False if the calling thread has to be checked against the thread level. */
INLINE bool thread_may_call(void) {
    return (known_thread_id & load_relaxed(callers.mask)) == load_relaxed(callers.trusted);
}

/* Called in the thread that initialised MPI. */
void callers_start(enum thread_level level);

/* Called at a thread's first call that can block. */
void callers_note_thread(void);

/* After MPI_Finalize, when every call has to be checked. */
void callers_forbid_all(void);
