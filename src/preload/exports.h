/* The functions by which the program's calls enter the preloaded library. */
#pragma once

#include "common/backend.h"

#include <stdbool.h>
#include <strings.h>

/* Each stands for the library's own MPI_X and PMPI_X, for a caller that looks past our exports. */
INTERNAL const any_function direct_entries[CALL_COUNT];

/* As all of our exports have, in C's spelling or in Fortran's. */
static inline bool has_mpi_prefix(const char *name) {
    name += *name == 'P' || *name == 'p';
    return (*name == 'M' || *name == 'm') && strncasecmp(name, "MPI", sizeof "MPI" - 1) == 0;
}
