/* MPI_MODE_NOSTORE, by content: a window is copied after each fence and wait. All of
 * these accept NULL for a watch, and all but the first need the guard. */
#pragma once

#include "checker/races/mpi/window.h"

/* NULL if there is no memory. */
struct watch *watch_make(const struct race_window *window);
void watch_destroy(struct watch *watch);

void watch_begin(struct strand *strand, struct race_window *window, struct callsite call);

/* After some other synchronisation. */
void watch_pause(struct watch *watch);

/* Before a call with the assertion, after which other ranks may write again. */
void watch_compare(struct watch *watch, struct callsite call);

/* At the end of the job: an assertion that was never checked whole is a gap. */
void watches_end(void);

/* Once every operation that may explain a change has been delivered. */
void watch_judge(const struct strand *strand, struct race_window *window, struct callsite call);
