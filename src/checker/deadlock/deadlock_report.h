/* Makes findings of a deadlock that is proven. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

/* Reports the mismatches that the snapshots prove, and then one cycle. Not thread-safe. */
void report_deadlock(const struct global_snapshot *snapshots);
