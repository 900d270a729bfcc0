#pragma once

#include "peers/scene.h"

/* After find_stuck has said yes. Reports the mismatches that the scene proves, and then one cycle.
 * Not thread-safe. */
void report_deadlock(const struct scene *scene);
