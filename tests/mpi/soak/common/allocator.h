/* Stands in for malloc, to count what rmaguard takes and to refuse it. */
#pragma once

#include <stdbool.h>

/* What rmaguard's back end holds now. */
long own_heap_in_use(void);

/* Refuses the back end's `nth` request from now, and if `lasts`, all after it. 0 refuses none. */
void refuse_allocation(long nth, bool lasts);

/* Refuses the back end's reserve. */
void refuse_reserve(void);

/* Refuses this thread's requests, whoever makes them. */
void refuse_everyone(bool refuses);

long allocations_refused(void);
