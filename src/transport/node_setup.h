#pragma once

#include <stdbool.h>

/* Collective over job.everyone. Sets `host` and `board`. Ranks that cannot share memory each count
 * as a host. False, on every rank, if one of them had no memory at all. */
bool take_seats(void);
