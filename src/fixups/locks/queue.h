/* The threads that wait in the lock serialiser. */
#pragma once

#include "fixups/locks/admission.h"

/* Needs the mutex, but leaves it while sleeping, so *entered changes. Returns ADMIT_NOT_YET only if
 * serialiser_blocking_nested_lock names a lock. Adds to *to_wake the waiters that should look
 * again: pass that to serialiser_wake once the mutex is left. */
enum admission serialiser_wait_for_admission(struct serialiser *serialiser, struct waiter *waiter,
                                             _Atomic bool **entered, uint32_t *to_wake);

void serialiser_wake(struct serialiser *serialiser, uint32_t to_wake);

/* Wakes the listening waiters that may now enter. Takes the mutex. */
void serialiser_notify(struct serialiser *serialiser);
