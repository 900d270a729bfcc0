/* Which bytes to watch. Mistakes are mostly at the edges of a range. Needs the race lock. */
#pragma once

#include "checker/races/mpi/window.h"
#include "checker/races/sampling/watches.h"

uint64_t random_below(uint64_t bound);

uint64_t choose_byte(struct address_range bytes);

/* A byte of this rank's windows that an operation has touched. False if none was found. */
bool choose_operated_byte(struct watch *watch);

/* Before the records of operations retire. */
void remember_operated_bytes(void);

/* A byte of a shared window, the same for every rank of the host that gives the same number. */
bool choose_shared_byte(uint64_t number, struct watch *watch);
