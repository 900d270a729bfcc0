/* At the `races` level, hardware watchpoints sample the program's loads and stores. This decides
 * when they move, within a share of the run's time. The functions take the race lock themselves. */
#pragma once

#include "checker/races/core/known_sites.h"
#include "checker/races/sampling/watches.h"
#include "state/call_context.h"

INTERNAL struct sampling {
    _Atomic bool is_on;
    bool wants_buffer;
    int calls_until_clock_read;
} sampling;

/* At the start of the job. It uses the dynamic loader, and so may not hold the race lock. */
void sampling_prepare(void);

/* With each new window. */
void sampling_start(void);
void sampling_end(void);

/* Around each of the program's MPI calls, while it is on. */
void sampling_before_call(void);
void sampling_after_call(const struct call_context *call);

/* For each run of an operation's buffers. Needs the race lock. */
enum { FIRST_OPERATIONS_WATCHED = 3 };

void sampling_offer_slowly(struct known_site *site, struct address_range bytes, bool is_result);

INLINE void sampling_offer(struct known_site *site, struct address_range bytes, bool is_result) {
    if (UNLIKELY(sampling.wants_buffer || site->operations_watched < FIRST_OPERATIONS_WATCHED) &&
        load_relaxed(sampling.is_on))
        sampling_offer_slowly(site, bytes, is_result);
}
