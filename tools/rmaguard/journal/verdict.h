/* What a run's results come to: how much was checked, and the exit status. */
#pragma once

#include "journal/results.h"

/* After each of several runs, so that one's jobs cannot make up for those that another has lost. */
void results_end_run(struct results *results);

/* Call once all journals are read. */
void results_conclude(struct results *results);

/* `job_status` is 0 where it is not known, so that an unfinished job does not pass. */
int verdict(const struct results *results, const struct options *options, int job_status);

/* After a deadlock `run` fails in any mode, whatever a launcher or a script made of the ranks'
 * statuses. */
bool has_deadlock(const struct results *results);
