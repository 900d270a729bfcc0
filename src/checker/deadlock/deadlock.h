#pragma once

#include "checker/deadlock/global_snapshot.h"

/* After find_stuck has said yes. Reports the mismatches that the scene proves, and then one cycle.
 * Not thread-safe. */
void report_deadlock(const struct global_snapshot *global);
