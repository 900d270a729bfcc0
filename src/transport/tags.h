/* Tags on job.everyone, so that a window's messages need no communicator of their own. */
#pragma once

#include "mpi/library.h"

/* Collective. Returns a tag that no member of `comm` has been given before, or 0 if none is left.
 */
int agree_on_tag(MPI_Comm comm);
