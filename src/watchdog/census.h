/* Which of this process's threads can still act for the program. */
#pragma once

#include "model/activity.h"

/* Around MPI_Init. The threads that it starts are the library's, and never act for the program. */
void census_before_init(void);
void census_after_init(void);

/* Whether every thread but ours, the library's and those in a call sleeps with no time limit on
 * something that only another thread can wake. If so, *stamp changes whenever one of them has run.
 * Needs activities_lock. */
bool others_are_parked(const struct activity *activities, uint64_t *stamp);

/* Whether a thread that seems to be in an MPI call has jumped out of it, or has slept since the
 * last look on something other than its peers: a page fault, a file, or a callback's timer. */
bool is_held_up(struct activity *activity);
