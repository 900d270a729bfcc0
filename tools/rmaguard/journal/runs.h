/* Chooses the runs that `rmaguard report` reads, in the folders that it is given. */
#pragma once

#include "journal/results.h"

/* Reads the latest run of each folder; or all of them, with the runs inside those. A run that is
 * named twice is read once. `folders` ends with NULL. On failure says why. */
bool runs_read(struct results *results, char *const *folders, bool reads_all);
