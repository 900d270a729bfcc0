/* Whether a peer has done what one errand needs of it, by what both snapshots say. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

enum standing {
    STANDING_UNKNOWN, /* or done, with data that may still be on its way */
    STANDING_DONE,
    STANDING_MAY_OWE, /* not done; the standard lets the call wait for it, or go on */
    STANDING_OWES,    /* not done, and the call cannot end before it is */
};

/* One errand of one waiting thread. */
struct claim {
    const struct scene *scene;
    const struct actor *actor;
    const struct wait_fact *wait;
    const struct errand *errand;
};

/* The ranks that have a part in it: how many, and each one. None if that is not known. */
struct audience {
    const struct roster_fact *roster;
    int first;
    int count;
};

struct audience audience_of(const struct claim *claim);

static inline int audience_at(const struct audience *audience, int index) {
    return audience->roster ? roster_fact_at(audience->roster, index) : audience->first + index;
}

enum standing standing_of(const struct claim *claim, const struct actor *peer);

/* The peer's lock that stands most in the way of a lock errand, or NULL. */
const struct fact *obstacle_of(const struct claim *claim, const struct actor *peer);

/* The peer's errand of that kind on that subject, and the wait that has it; or NULL. */
const struct errand *errand_of(const struct actor *peer, enum errand_kind kind, uint64_t subject,
                               const struct wait_fact **wait);

/* For a post or complete errand: whether the pair disagreed on NOCHECK in that epoch. */
bool nocheck_differs(const struct claim *claim, const struct actor *peer);

/* For a meeting errand: the peer's call of that number, or -1 if it is forgotten or not made. */
int meeting_of(const struct claim *claim, const struct actor *peer);
