/* Changes that would save a real share of the run's time. */
#pragma once

#include "profile/profile.h"

/* After profile_present. */
void profile_advise(struct profile *profile);

/* The wasteful flushes among a report's row, as "60,000 flushes with ..."; or NULL. The caller
 * frees it. */
char *row_pattern(const struct profile_row *row);
