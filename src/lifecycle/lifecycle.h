/* The start and the end of a job: what is set up in which order, and taken down again. */
#pragma once

#include "common/calls.h"

#include <stdbool.h>

/* Before and after the library's MPI_Init. The first returns the second's `has_begun`, and the
 * second returns `error`. The end of the job follows by itself, inside MPI_Finalize. */
bool lifecycle_before_init(enum call call, const void *caller);
int lifecycle_after_init(enum call call, bool has_begun, int error);

/* Before and after MPI_Session_init, which starts no checks. */
bool lifecycle_before_session(void);
int lifecycle_after_session(bool has_begun, int error);

/* On the root of a spawn that has made `count` processes. */
void lifecycle_after_spawn(int count);
