/* Decides which findings are reported together: those with one cause, and those past a bound that
 * differ only in their callers. Journals, suppressions and --verbose keep them apart. */
#pragma once

#include "report/finding.h"

enum { REPORTS_PER_PLACES = 16 };

/* All zeros is empty. */
struct folding {
    struct fold_count *counts;
};

/* The finding's report: a number that is equal for those that are reported together. Call it once
 * for each finding. One that lacks callers joins an earlier one that has them. */
uint64_t folding_report_of(struct folding *folding, const struct finding *finding);

/* How many findings with those `places` folding_report_of has seen. */
size_t folding_count_at(const struct folding *folding, uint64_t places);

void folding_free(struct folding *folding);
