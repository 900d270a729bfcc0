/* Locks that overlap other locks, and unlocks that match none. */
#pragma once

#include "state/window.h"

/* What is done about an overlap between two threads. */
enum remedy {
    REMEDY_SERIALISED,
    REMEDY_FIXUP_OFF,
    REMEDY_CANNOT_WAIT,        /* the thread level allows no thread to wait inside MPI */
    REMEDY_BEHIND_NESTED_LOCK, /* a lock on another target keeps the library's lock_all open */
    REMEDY_UNLOCKED,           /* the lock shares an epoch for which the library took no lock */
};

void report_overlap(struct window *window, struct callsite call, int target,
                    const struct overlap *held, enum remedy remedy);

void report_unlock_without_lock(struct window *window, struct callsite call, int target);

void report_lock_type(struct window *window, struct callsite call, int lock_type);
