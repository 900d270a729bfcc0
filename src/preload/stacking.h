/* Routes for when another PMPI tool is loaded after rmaguard.
 *
 * The tool must see each MPI_X and PMPI_X that it defines after us, and its own calls must then
 * reach the library without being checked twice. All of that lives here, so a process with no such
 * tool pays nothing. A tool loaded before rmaguard needs nothing: its PMPI_X arrives like a Fortran
 * binding's. */
#pragma once

#include "preload/binding.h"

/* What the back end should call to pass `call` on. */
any_function stacking_next(enum call call);

/* Puts the back end in front of `routes`, which lead to the tool and the library. */
void stacking_insert(struct routes *routes, const struct backend *backend);
