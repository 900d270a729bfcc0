/* A window's creation arguments, its info keys, and the bits of assertions. */
#pragma once

#include "state/window.h"

/* What a rank asks of a new window. */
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

/* The creation arguments of all ranks. */
struct argument_ranges {
    struct range size, unit, base_remainder, no_locks, same_size, same_unit, granularity,
        lists_regions;
    struct range has_memory; /* for a table of all ranks' extents */
};

/* check_size serves MPI_Win_attach too. */
void check_size(struct callsite call, int64_t size);
void check_unit(struct callsite call, int64_t unit);
void report_communicator(struct callsite call, bool is_null);

/* `value` is that of mpi_minimum_memory_alignment, or empty. */
void check_alignment_key(struct callsite call, const char *value);

void check_argument_ranges(struct callsite call, const struct creation_arguments *own,
                           const struct argument_ranges *ranges);

/* `target` may be ALL_TARGETS. */
void check_no_locks(struct window *window, struct callsite call, int target);

/* `allowed` names the assertions that the call takes. */
void report_assertion(struct window *window, struct callsite call, int assertion, int stray_bits,
                      const char *allowed);
