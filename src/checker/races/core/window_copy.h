/* Checks MPI_MODE_NOSTORE by content: a window is copied after each fence and wait, and compared at
 * the assertion. Needs the race lock. */
#pragma once

#include "checker/races/core/thread_state.h"
#include "checker/races/core/wording.h"

/* The owner sets the first two fields. All zeros checks nothing. */
struct window_copy {
    struct address_range memory;
    const struct shadow *shadow; /* of that memory; held while `copied` is not 0 */
    bool has_asserted;
    bool has_changes; /* `bytes` is then not 0 where the window has changed */
    unsigned char *bytes;
    size_t room;
    size_t copied; /* 0 while the check is paused */
    size_t copied_in_all;
    struct callsite since;
    struct clock_snapshot *clock; /* of the call `since` */
    uint64_t losses;              /* of the shadow, by that call */
    struct callsite late; /* an assertion that found no whole copy, until it is made again */
};

void window_copy_begin(struct window_copy *copy, struct thread_state *thread, struct callsite call);

/* For any other synchronisation, which also makes local stores public. */
void window_copy_pause(struct window_copy *copy);

/* Before a call with the assertion, after which other ranks may write again. */
void window_copy_compare(struct window_copy *copy, struct callsite call);

/* Once every operation that may explain a change has been delivered. `rank` is this process's. */
void window_copy_report(struct window_copy *copy, const struct thread_state *thread,
                        const struct race_subject *window, int rank, struct callsite call);

void window_copy_release(struct window_copy *copy);

/* At the end of the job: an assertion that was never checked whole is a gap. */
void window_copies_end(void);
