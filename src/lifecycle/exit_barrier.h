/* A launcher kills the job when one rank exits with a failure. So that no rank's output is cut
 * off, ranks that are to fail wait at their exit for the others on their host. */
#pragma once

#include <stdbool.h>

/* Collective over job.everyone. Returns whether this rank may be on rank 0's host. */
bool exit_barrier_form(void);

/* Returns once every rank of this host has called it or is gone. Makes no MPI call. */
void exit_barrier_wait(void);
