/* Where each call goes from the preloaded library: to the back end, another tool or the library. */
#pragma once

#include "common/backend.h"

#include <sys/types.h>

struct routes {
    any_function plain[CALL_COUNT];     /* for MPI_X */
    any_function profiling[CALL_COUNT]; /* for PMPI_X */
    any_function direct[CALL_COUNT];    /* for either name as the library itself defines it */
};

/* The process that made the first MPI call; 0 before that. */
INTERNAL _Atomic pid_t bound_process;

/* NULL before the first MPI call, and for an MPI that has none. */
INTERNAL const struct backend *bound_backend;

/* Tells the back end how to pass calls on along `routes`, which lead to a tool or the library. */
void routes_describe(const struct routes *routes, struct loader *loader);

/* Puts bound_backend in front of `routes`. */
void routes_insert_backend(struct routes *routes);
