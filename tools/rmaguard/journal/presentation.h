/* Makes reports of a run's findings. Suppressions and baselines come before this, since they go by
 * the findings as the journals have them. */
#pragma once

#include "journal/results.h"

/* Gives the findings the severities that --severity has chosen. */
void results_choose_severities(struct results *results);

/* Moves sites out of wrappers, and folds findings together as report/folding.h has it. */
void results_present(struct results *results, const struct options *options);
