/* The slots for all windows that span hosts: one hidden window of the library's, so that it takes
 * few of the contexts that the program's communicators need. Targets are ranks of MPI_COMM_WORLD.
 */
#pragma once

#include "model/races/clock.h"

#include <stdatomic.h>

/* Counts what has been added to this rank's inbox. NULL unless the slots are open. */
INTERNAL _Atomic tick *far_bell;

/* Collective over job.everyone. They are open on all ranks or on none. */
void far_slots_open(void);
void far_slots_close(void);

/* These two block. */
void far_slots_raise(int target, uint64_t key, const tick *clock);
void far_slots_fetch(int target, uint64_t key, tick *fetched);

/* Joins this rank's inbox into `clock`. */
void far_slots_read_inbox(tick *clock);
