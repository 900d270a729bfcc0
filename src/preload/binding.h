/* Decides, at the first MPI call, where each call goes. */
#pragma once

#include "common/backend.h"

struct routes {
    any_function plain[CALL_COUNT];     /* for MPI_X */
    any_function profiling[CALL_COUNT]; /* for PMPI_X */
    any_function direct[CALL_COUNT];    /* for either name as the library itself defines it */
};

void bind_routes(struct routes *routes);

bool is_bound(void);

/* NULL before the first MPI call, and for an MPI that has none. */
const struct backend *bound_backend(void);
