/* Threads that spin: each keeps fetching one value from one place of a window, or calls nothing but
 * MPI_Win_sync. Such a thread may go on at any time, so this is information, and no part of a
 * proof. For the watchdog alone. */
#pragma once

#include "checker/deadlock/snapshot.h"
#include "checker/deadlock/stall.h"
#include "checker/matching/sync_state.h"

/* Makes the next operation from that return address take the path with all checks. */
typedef void caller_forgetter(const void *address);

/* Adds the spinning threads to the stall. Call this at each tick. */
void spinning_detect(struct stall *stall, caller_forgetter *forget, uint64_t now);

/* Adds what threads poll in that window, and what was last swapped into it. */
void spinning_capture(struct snapshot_writer *writer, const struct sync_state *sync, uint64_t now);
