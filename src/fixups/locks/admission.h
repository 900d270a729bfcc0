/* The state of a window's lock serialiser, and which threads it admits now. The functions need the
 * lock table's mutex. */
#pragma once

#include "state/locks.h"

struct lock_request {
    int target; /* or ALL_TARGETS */
    bool exclusive;
    bool nocheck;
    struct callsite site;
    int other_assertions; /* none is valid, which is for the library to say */
};

/* The calls that the serialiser makes. Each returns 0 or an error code, and is called with no lock
 * held. */
struct serialiser_library {
    int (*lock)(void *context, const struct lock_request *request);
    int (*unlock)(void *context, int target);
    /* An unlock that leaves the library's epoch open for others. */
    int (*flush)(void *context, int target);
    /* A lock that finds the library's epoch open. */
    int (*join)(void *context, int target);
    void (*progress)(void *context);
};

enum serialiser_outcome {
    SERIALISER_ADMITTED = 0,
    /* Positive values are the library's errors. */
    SERIALISER_ALREADY_HELD = -1,
    SERIALISER_CANNOT_WAIT = -2,
    SERIALISER_BEHIND_NESTED_LOCK = -3, /* a lock on another target keeps a lock_all open */
    SERIALISER_NOT_HELD = -4,
    SERIALISER_NO_MEMORY = -5,
    SERIALISER_ADMITTED_UNLOCKED = -6, /* only for `overlap`: the lock joined a NOCHECK epoch */
};

struct serialiser {
    /* These fields need the lock table's mutex; the atomic ones may be read without it. */
    _Atomic unsigned listeners; /* waiters that want to hear of the next change */
    unsigned due_waiters;       /* waiters whose turn has come, so that nobody may overtake */
    bool spreads_lock_all;      /* lock and lock_all have met on this window */
    bool drops_nocheck;         /* locks with and without MPI_MODE_NOCHECK have met */
    unsigned eager_joins;       /* how many more may join an epoch without waiting first */
    unsigned failed_waits;      /* waits in a row that ended in a join after all */
    unsigned tickets;
    struct waiter *waiters; /* oldest first */
    _Atomic uint32_t wakeups;

    /* Set once. */
    bool may_wait;
    struct lock_table *table;
    const struct serialiser_library *library;
    /* Called for an overlap before anything is done about it, with the expected outcome. */
    void (*overlap)(void *context, const struct lock_request *request, const struct overlap *held,
                    enum serialiser_outcome outcome);
    void *context;
};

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
