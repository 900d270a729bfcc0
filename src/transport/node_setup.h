#pragma once

#include <stdbool.h>

/* Collective over job.everyone. Sets `host` and `node_state`. Ranks that cannot share memory each
 * count as a host. False, on every rank, if one of them had no memory at all. */
bool node_setup(void);
