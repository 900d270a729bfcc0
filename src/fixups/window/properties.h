/* What the program sees of a shared window, where the library's handle would tell otherwise. */
#pragma once

#include "fixups/window/window.h"

/* The rank that MPI_Win_shared_query means by MPI_PROC_NULL: the first whose segment can be reached
 * and is not empty. */
int shared_first_reachable(const struct shared_window *shared);

/* The segment's address as the program is told it. Like the libraries, we give none for an empty
 * segment that may lie apart. */
void *shared_pointer(const struct shared_window *shared, int rank);

/* Gives the attribute as C sees it and as Fortran does. False if the library's answer is right. */
bool shared_attribute(struct shared_window *shared, int key, void **in_c, MPI_Aint *in_fortran);
