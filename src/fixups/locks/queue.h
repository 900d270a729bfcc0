/* The threads that wait at the lock gate. */
#pragma once

#include "fixups/locks/admission.h"

/* Called and returns with the guard, but lets go of it while it sleeps, so *guard changes.
 * Gives ADMIT_NOT_YET only if gate_stranding_rider names one.
 * Adds to *to_wake those who should look again: pass that to gate_wake once the guard is left. */
enum admission gate_wait_for_admission(struct gate *gate, struct waiter *waiter,
                                       _Atomic bool **guard, uint32_t *to_wake);

void gate_wake(struct gate *gate, uint32_t to_wake);
