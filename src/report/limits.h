/* Every bound past which something goes unchecked. docs/limits.md has the same table. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* X(name, bound, what the gap says before the bound, and after it) */
#define LIMITS(X)                                                                                  \
    X(TYPE_LEVELS, 1024, "a datatype is nested more than", "levels deep")                          \
    X(TYPE_PARTS, 16777216, "a datatype has more than", "blocks that follow no stride")            \
    X(INTERLEAVED_GIB, 16, "a million runs of bytes interleave across more than", "GiB")           \
    X(CLOCK_ENTRIES, 1024, "the job needs more than",                                              \
      "entries in a vector clock, so ranks share them")                                            \
    X(RANK_CLOCK_ENTRIES, 16,                                                                      \
      "accesses conflict between threads or tasks that share one of at most",                      \
      "entries of their rank in a vector clock")                                                   \
    X(DEPENDENCES, 16, "an OpenMP task has more than", "dependences")                              \
    X(EXPOSURES, 256, "a locked rank has had more than", "windows exposed at once")                \
    X(REGIONS, 32768, "more than", "regions of window memory exist at once")                       \
    X(HIDDEN_WINDOWS, 32, "dynamic windows that span hosts have more than", "sets of members")     \
    X(ERROR_HANDLERS, 64, "the program has more than", "functions that handle MPI errors")         \
    X(REQUESTS, 4194304, "more than", "requests are open at once")

enum {
#define X(name, bound, before, after) MOST_##name = (bound),
    LIMITS(X)
#undef X
};

enum limit {
#define X(name, bound, before, after) LIMIT_##name,
    LIMITS(X)
#undef X
};

/* Records the gap, which makes the run incomplete. Cheap after the first time. */
void limit_reached(enum limit limit);

/* Whether `count` entries fit. If not, the gap is recorded. */
#define WITHIN_LIMIT(name, count)                                                                  \
    ((uint64_t)(count) <= MOST_##name || (limit_reached(LIMIT_##name), false))
