/* Which of this process's threads can still act for the program. */
#pragma once

#include "checker/deadlock/snapshot.h"
#include "state/activity.h"

/* Around MPI_Init. A thread that starts meanwhile is the library's, once it is seen to run no other
 * code. A GPU runtime starts its threads there too, and they run the program's callbacks. */
void thread_scan_before_init(void);
void thread_scan_after_init(void);

/* DOUBT_NONE if every thread but ours, the library's and those in a call sleeps with no time limit
 * on something that only another thread can wake. Then *stamp changes whenever one of them has run.
 * Needs activities_lock. */
enum doubt doubt_from_other_threads(const struct activity *activities, uint64_t *stamp);

/* Adds up the processor time of the program's threads that have never called MPI. False if they
 * cannot be listed. Needs activities_lock. */
bool time_other_threads(const struct activity *activities, uint64_t *time);

/* Whether a thread that seems to be in an MPI call has jumped out of it, or has slept since the
 * last look on something other than its peers: a page fault, a file, or a callback's timer. */
bool is_held_up(struct activity *activity);
