/* MPI_Rget on a library that ends its request before the data has come, if a datatype has holes. */
#pragma once

#include "state/call_context.h"

/* For any operation that is in its epoch. */
bool get_would_end_early(const struct call_context *call);

/* Carries out such a get through `issue`, which passes an operation to the library. */
int get_in_full(const struct call_context *call, int (*issue)(const struct call_context *call));
