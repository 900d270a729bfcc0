/* MPI_MODE_NOSTORE, by content: a window is copied after each fence and wait. All of
 * these accept NULL for a watch, and all but the first need the guard. */
#pragma once

#include "checker/races/mpi/window.h"

/* NULL if there is no memory. */
struct window_copy *window_copy_make(const struct race_window *window);
void window_copy_destroy(struct window_copy *window_copy);

void window_copy_begin(struct thread_state *thread, struct race_window *window,
                       struct callsite call);

/* After some other synchronisation. */
void window_copy_pause(struct window_copy *window_copy);

/* Before a call with the assertion, after which other ranks may write again. */
void window_copy_compare(struct window_copy *window_copy, struct callsite call);

/* At the end of the job: an assertion that was never checked whole is a gap. */
void watches_end(void);

/* Once every operation that may explain a change has been delivered. */
void window_copy_judge(const struct thread_state *thread, struct race_window *window,
                       struct callsite call);
