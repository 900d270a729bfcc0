/* Copies between any two layouts. The library's datatype engine copies those that are too deep
 * for strided.h. */
#pragma once

#include "state/operation.h"

/* `to` may be longer than `from`, and is then filled as far as `from` reaches. */
int copy_data(const struct data *to, const struct data *from);

/* A request that is already complete. */
int completed_request(MPI_Request *request);
