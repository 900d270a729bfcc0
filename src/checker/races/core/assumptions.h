/* Counts the places where order is assumed, as notes. Needs the race lock. */
#pragma once

#include "report/symbols/callsite.h"

/* X(name, what the note says) */
#define ASSUMPTIONS(X)                                                                             \
    X(FLAG, "its target may poll what it writes")                                                  \
    X(ANY_FLAG, "it may have read any flag of its target's")                                       \
    X(STORED_FLAG, "it may have fetched a flag that its target had stored")                        \
    X(SHARED_SYNC, "it may have read a flag in a shared window")                                   \
    X(SHARED_CLOCK, "a table was full, so unrelated flags, locks or mutexes share a clock")        \
    X(LATER_MESSAGE, "it is not certain which message it has received")                            \
    X(COLLECTIVE, "its buffer in a window is taken to be used at one moment, for all ranks")       \
    X(SHARED_HANDLE, "too many requests are open to tell which one a wait completes")              \
    X(OTHER_FLUSH, "it may complete another thread's operations")                                  \
    X(THREAD_FLAG, "a thread has polled what another had stored")                                  \
    X(THREADS, "the threads synchronise in a way that cannot be followed")                         \
    X(NOSTORE, "its first MPI_MODE_NOSTORE was checked only in part")                              \
    X(EVERYTHING, "it synchronises with unknown ranks, and is taken to be after all of them")

enum assumption {
#define X(name, text) ASSUMED_##name,
    ASSUMPTIONS(X)
#undef X
};

INTERNAL uint64_t assumption_count;

/* The MPI call that this thread is in, plus one; or 0. */
PRELOADED_THREAD_LOCAL(unsigned, observed_call_number);

/* `place` may have no address. */
void note_assumption_at(enum assumption assumption, struct callsite place);

/* At the MPI call that this thread is in. */
void note_assumption(enum assumption assumption);
