/* Reads journals (docs/journal.md). Damage never stops the reading, but makes the job incomplete.
 */
#pragma once

#include "journal/results.h"

/* Adds every journal in a run's folder, and leaves the results unsorted. False, with errno, if the
 * folder cannot be listed. */
bool journals_read(struct results *results, const char *folder);

/* A number that changes when a journal appears or grows; much cheaper than reading them. */
uint64_t journals_extent(const char *folder);
