/* What the longest stalled rank of a host does for it: it compares notes with the other hosts,
 * judges or passes on the judge's word, and tells of long waits. */
#pragma once

#include "checker/deadlock/watchdog.h"

/* Call it at each tick. What is found goes on the board. */
void act_for_host(const struct watch_orders *orders, uint64_t now);

/* When this rank has moved, or another acts for the host. */
void stand_down(void);
