/* One summary for the whole job, in which a finding that many ranks share counts once. */
#pragma once

#include "report/text.h"

struct job_totals {
    bool is_whole; /* false if a rank has died; the rest is then about this rank alone */
    bool any_errors;
    bool any_gap;
    bool any_collected;   /* some rank's findings will reach `rmaguard run` */
    bool any_uncollected; /* and some rank's will not */
};

/* Collective over job.everyone. Counts every rank's findings into rank 0's `summary`. */
struct job_totals job_summarise(struct summary *summary);
