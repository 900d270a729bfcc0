/* Times a loop on some ranks of a job, without and with rmaguard. */
#pragma once

#include "sides.h"

/* The first `ranks` ranks of the job; MPI_COMM_NULL on the others. Collective. */
MPI_Comm first_ranks(int ranks);

/* Collective over the job. The ranks of `timers` call `seconds_for` in step, and rank 0 prints the
 * time for one round. Ranks from `awake` on sleep, and leave the cores to the others. */
void measure_rounds(const char *name, MPI_Comm timers, int awake,
                    double (*seconds_for)(const struct side *mpi, long rounds));
