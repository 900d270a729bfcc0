/* Copies between any two layouts. The library's own datatype engine does what memmove cannot. */
#pragma once

#include "model/operation.h"

/* Once, before the first copy. Local. Returns an MPI error code. */
int copy_prepare(void);

/* `to` may be longer than `from`, and is then filled as far as `from` reaches. */
int copy_data(const struct data *to, const struct data *from);

bool is_committed(MPI_Datatype type);

/* A request that is already complete. */
int completed_request(MPI_Request *request);
