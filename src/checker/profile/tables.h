/* A thread's part of the profile. Only that thread uses it, until MPI_Finalize. */
#pragma once

#include "common/profile_fields.h"
#include "report/recent_calls.h"
#include "report/symbols/callsite.h"
#include "util/sparse_array.h"

#include <uthash.h>

struct counts {
    uint64_t of[PROFILE_COUNTS];
};

/* All windows that were made with one call stack. Past the first few stacks of a place, all others
 * with one caller. Threads share it. */
struct window_group {
    const void *site;
    uint64_t fingerprint;
    char name[64];         /* of the first that had one */
    uint64_t first_window; /* its id, by which other ranks may know it at another place */
    int ranks;
    bool is_served;
    bool could_be_served;
    UT_hash_handle hh;
};

struct row_key {
    const void *address;
    struct window_group *group;
    uint64_t call;
};

enum { MOST_CAUSES = 16 };

struct cause {
    enum wait_cause kind;
    int rank;     /* negative if it is not known */
    uint64_t row; /* the fingerprint of one of that rank's, or 0 */
    uint64_t ns;
};

/* The calls with one call stack on one group of windows. */
struct row {
    struct row_key key;
    uint64_t fingerprint; /* 0 until row_fingerprint */
    bool is_merged;       /* into another */
    struct counts counts;
    uint64_t ns;
    struct cause *causes; /* MOST_CAUSES of them, or NULL */
    UT_hash_handle hh;
};

/* The calls from one place of the program. They are counted here, and the counts go to a row
 * whenever a call's stack is looked at. */
struct place {
    struct row_key key;
    int calls_until_stack;
    struct counts counts;
    struct row *row; /* the latest; never NULL once a call has begun */
    uint64_t calls;  /* that have gone to rows, with their time */
    uint64_t ns;
    UT_hash_handle hh;
};

enum { PLACE_CACHE_BITS = 9 };

struct thread_profile {
    uint64_t left_at;             /* its latest MPI call, by the coarse clock */
    const struct place *previous; /* its latest RMA call */
    const void *streak;           /* its latest operation's place, while only flushes follow */
    uint64_t random;
    struct sparse_array bytes_to; /* by world rank */
    struct place *places;
    struct row *rows;
    struct thread_profile *next;
    struct place *cache[1 << PLACE_CACHE_BITS];
};

INTERNAL _Atomic(struct thread_profile *) thread_profiles;

/* Each of these returns NULL if there is no memory. */
COLD struct thread_profile *thread_profile_enrol(void);
COLD struct place *place_find(struct thread_profile *thread, struct row_key key);
struct window_group *window_group_at(const void *site, enum call call);

INLINE struct thread_profile *own_thread_profile(void) {
    struct thread_profile *thread = own_recent_calls()->profile;
    return LIKELY(thread) ? thread : thread_profile_enrol();
}

INLINE struct place *place_at(struct thread_profile *thread, struct row_key key) {
    struct place **cached =
        &thread->cache[hash_slot((uintptr_t)key.address ^ (uintptr_t)key.group, PLACE_CACHE_BITS)];
    if (UNLIKELY(!*cached || (*cached)->key.address != key.address ||
                 (*cached)->key.group != key.group || (*cached)->key.call != key.call))
        *cached = place_find(thread, key);
    return *cached;
}

void window_group_name(struct window_group *group, const char *name);

/* Makes the row of that call stack the place's, unless there is no memory. */
void place_choose_row(struct thread_profile *thread, struct place *place, const void *site);

/* Moves the place's counts to its row, and adds the time. */
void place_settle(struct place *place, uint64_t ns);

/* At the end: all but the costliest rows lose their outer callers, and are
 * merged. That bounds the journal by the program's call sites. */
void thread_profile_conclude(struct thread_profile *thread);

/* The same on every rank. */
uint64_t row_fingerprint(struct row *row);

void row_add_cause(struct row *row, struct cause cause);
