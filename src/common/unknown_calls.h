/* Window calls of the MPI library that are not in our table, such as Intel's MPIX_Put_notify. */
#pragma once

#include <stdbool.h>

/* By its name alone, in C's spelling or in Fortran's. */
bool is_unknown_window_call(const char *name);

/* The name of one that a loaded object imports, or NULL. The answer is remembered until another
 * object is loaded, so asking again is cheap enough for a hot path. */
const char *unknown_window_call(void);

/* Whether the library defines one that moves data, as a put does. */
bool library_has_unknown_operation(void);
