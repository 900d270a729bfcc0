/* Arithmetic that the library does for us: on types of its own, and on those whose representation
 * only it and its Fortran compiler know. */
#pragma once

#include "state/operation.h"

/* Raises no error, as MPI_Reduce_local would on a communicator of the program's. */
bool library_can_reduce(MPI_Datatype type, MPI_Op op);

/* into[i] = into[i] op from[i], for a row of a predefined type. Both are aligned, and differ. */
int library_reduce(const struct data *into, const char *from, MPI_Op op);
