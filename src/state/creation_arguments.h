/* What a rank asks of a new window, and how that compares with what the others ask. */
#pragma once

#include "state/extents.h"

struct creation_arguments {
    struct extent extent;
    enum promise same_size;
    enum promise same_unit;
    enum promise has_granularity;
    int64_t granularity;
    bool lists_regions; /* it is dynamic, and other ranks can read them */
};

struct range {
    int64_t least;
    int64_t most;
};

struct argument_ranges {
    struct range size, unit, base_remainder, no_locks, same_size, same_unit, granularity,
        lists_regions;
    struct range has_memory; /* for a table of all ranks' extents */
};
