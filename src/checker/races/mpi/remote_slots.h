/* The slots for all windows that span hosts: they stand in one hidden window.
 * Targets are ranks of MPI_COMM_WORLD.
 */
#pragma once

#include "checker/races/core/clock.h"

#include <stdatomic.h>

/* Counts what has been added to this rank's inbox. NULL unless the slots are open. */
INTERNAL _Atomic tick *remote_inbox_changes;

/* Collective over job.everyone. They are open on all ranks or on none. */
void remote_slots_open(void);
void remote_slots_close(void);

/* Raising and fetching block, and use KEY_WORDS after the clock. A fetch returns whether the slot
 * has had another key's clock. */
void remote_slots_raise(int target, uint64_t key, tick *clock);
bool remote_slots_fetch(int target, uint64_t key, tick *fetched);

/* Joins this rank's inbox into `clock`. */
void remote_slots_read_inbox(tick *clock);
