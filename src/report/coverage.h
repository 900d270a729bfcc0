/* What this process could not check. */
#pragma once

#include "report/text.h"
#include "util/compiler.h"

/* The rank that findings and gaps name. log_start sets it. */
INTERNAL int reporting_rank;

/* Says that something goes unchecked. Only the first reason is told. */
void coverage_gap(const char *reason);

/* The first gap's reason, or NULL. */
const char *coverage_first_gap(void);

/* Once, at the end of the search for races. */
void coverage_note_races(uint64_t assumed, bool is_capped);
INTERNAL struct coverage_note coverage_of_races;

/* When sampling begins, with NULL, and when it cannot begin or go on. That is no gap. */
void coverage_note_sampling(const char *why_not);
INTERNAL const char *why_unsampled;

/* Counts a window that rmaguard serves, and on which the library is therefore not tried. */
void coverage_note_served(bool is_first_rank);

/* Of those, the windows that this process has had, and those whose first rank it was. The latter
 * add up to the job's. */
INTERNAL _Atomic uint64_t served_windows;
INTERNAL _Atomic uint64_t served_as_first_rank;

/* Brings the journal's count up to date. */
void coverage_write_served(void);
