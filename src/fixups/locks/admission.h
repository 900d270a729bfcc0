/* Which threads the lock serialiser admits now. Everything here needs the lock table's mutex. */
#pragma once

#include "fixups/locks/state.h"

struct waiter {
    const struct lock_request *request;
    struct lock_slot *slot;
    uint64_t arrived_ns;
    uint64_t now_ns;            /* when it last looked */
    uint64_t first_since_ns;    /* since when it is first in its slot's line, or 0 */
    uint32_t wake_bit;          /* 0 until it joins the queue */
    bool due;                   /* it may no longer be overtaken */
    bool listening;             /* it wants to be woken at the next change */
    struct overlap unlocked_by; /* the NOCHECK lock whose epoch it had to join */
    struct waiter *next;
};

enum admission {
    ADMIT_NOT_YET,
    ADMIT_OPEN,   /* open the library's epoch */
    ADMIT_JOIN,   /* share the one that is open */
    ADMIT_NESTED, /* a shared lock on one target, inside the library's lock_all */
    ADMIT_SPREAD, /* a lock_all, as one shared lock for each target */
};

/* What the epochs that are open allow. */
enum admission serialiser_possible(const struct serialiser *serialiser,
                                   const struct waiter *waiter);

/* What serialiser_possible allows, less what fairness forbids, which it does only for a time. */
enum admission serialiser_admit(struct serialiser *serialiser, struct waiter *waiter);

/* Whether nothing but another thread can let the waiter in. */
bool serialiser_is_blocked(const struct serialiser *serialiser, const struct waiter *waiter);

/* The nested lock for which an exclusive request must be refused, if any: the thread's own, or one
 * held for so long that its thread is probably waiting for this one. */
struct overlap serialiser_blocking_nested_lock(const struct serialiser *serialiser,
                                               const struct waiter *waiter);

/* Whether newcomers should wait for the holders of something that others have wanted for `age`
 * nanoseconds, when the oldest holder has had it for `oldest_hold`. */
bool serialiser_backs_off(uint64_t age, uint64_t oldest_hold);
