/* Turns the hits of watchpoints into accesses of the program's. Needs the race lock. */
#pragma once

#include "checker/races/core/thread_state.h"

/* At the start of an MPI call. The hits of all threads are put at that point of this thread's: a
 * race that rests on the order of threads is then not reported. */
void deliver_hits(struct thread_state *thread);
