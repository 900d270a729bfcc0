/* A PMPI tool behind rmaguard passes the program's calls on, and those must not be checked twice.
 * But a runtime may also use the program's windows from there, as in its MPI_Finalize. */
#pragma once

#include "common/calls.h"
#include "util/words.h"

/* As in struct backend. */
bool wants_call_of_tool(enum call outer, enum call call, const word *arguments);
