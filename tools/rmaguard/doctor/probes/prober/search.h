/* Finds the MPI library that belongs to the launcher of this process. */
#pragma once

/* `mpi` is ARGUMENT_MPI. Returns what to load; or NULL, and sets `*why_not`. The caller frees
 * either. */
char *search_library(const char *mpi, char **why_not);
