/* A datatype for the first bytes of a buffer, which may end inside of an item. */
#pragma once

#include "mpi/library.h"
#include "state/types/datatype.h"

/* The caller frees it. MPI_DATATYPE_NULL if `type` has no map, or there is no memory. */
MPI_Datatype cut_type(const struct datatype *type, int64_t bytes);
