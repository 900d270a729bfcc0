/* The threads that wait at the lock gate. */
#pragma once

#include "fixups/locks/admission.h"

/* Called and returns with the guard, but lets go of it while it sleeps, so *guard changes.
 * Gives ADMIT_NOT_YET only if serialiser_blocking_nested_lock names one.
 * Adds to *to_wake those who should look again: pass that to serialiser_wake once the guard is
 * left. */
enum admission serialiser_wait_for_admission(struct serialiser *serialiser, struct waiter *waiter,
                                             _Atomic bool **entered, uint32_t *to_wake);

void serialiser_wake(struct serialiser *serialiser, uint32_t to_wake);
