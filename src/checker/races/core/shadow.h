/* The completed accesses to one process's memory that a later one may still race with. */
#pragma once

#include "checker/races/core/budget.h"
#include "checker/races/core/conflicts.h"
#include "checker/races/core/intervals.h"

struct shadow_head {
    _Atomic bool is_locked;
    uint32_t reserved;      /* nodes that have pages */
    uint32_t tidy_at;       /* the count at which it is next worth retiring some */
    _Atomic uint32_t holds; /* while not 0, updates of `held` retire only for want of room */
    struct address_range held;
    _Atomic uint64_t losses; /* how many of those have retired */
};

/* One process's view of a shadow. */
struct shadow {
    struct shadow_head *head;
    struct intervals *set;
    struct access_record *records;
    uint32_t capacity;
    conflict_rule *rule;
    struct budget *budget; /* of the rank whose memory it shadows */
    bool is_shared;        /* other processes add to it too */
    bool is_out_of_order;  /* an access may come after one that it was before */
    bool has_history;      /* even after one that has replaced others; see history.h */
};

struct race {
    enum rule rule;
    struct access_record earlier; /* holds its issue clock, until outcome_release */
    struct address_range bytes;
    bool rests_on_threads;
};

enum { MOST_RACES = 16 };

/* The races of a new access. Of several with one rule and site, only the first. */
struct outcome {
    size_t count;
    bool has_forgotten; /* there was no room, and races may have been lost */
    struct race races[MOST_RACES];
};

static inline void outcome_release(const struct outcome *outcome) {
    for (size_t i = 0; i < outcome->count; i++)
        snapshot_drop(outcome->races[i].earlier.issue_clock);
}

/* An access that this clock covers is settled: it is before all that are to come. May be NULL. */
INTERNAL const tick *settled_clock;

/* This process's clock at its latest memory fence. NULL if fences are not followed. */
INTERNAL const tick *visible_clock;

/* `memory` is aligned to a page, and all zeros until some process adds to it. */
struct shadow shadow_in(void *memory, size_t size, conflict_rule *rule, struct budget *budget);

void shadow_add(const struct shadow *shadow, const struct completed_access *access,
                struct outcome *outcome);

/* Drops all records that overlap `bytes`. */
void shadow_erase(const struct shadow *shadow, struct address_range bytes);

bool shadow_is_large(const struct shadow *shadow);

/* Copies the record that a random number leads to, but does not hold its clock. False for none. */
bool shadow_pick(const struct shadow *shadow, uint64_t number, struct access_record *record,
                 struct address_range *bytes);

/* Drops the settled records of a large shadow, and gives their memory back. */
void shadow_retire(const struct shadow *shadow);

/* Empties a shadow that is this process's alone, and keeps no issue clocks. */
void shadow_clear(const struct shadow *shadow);

/* The end of the puts and accumulates on record that cover `address`, or 0 if there is none. One of
 * an active epoch counts only if it is not before `since`, which may be NULL. */
uint64_t shadow_end_of_updates(const struct shadow *shadow, uint64_t address, const tick *since);

/* Whether a store of the program's, at another clock index, is not before `clock`. Unless `known`
 * is NULL, joins into that what was known at each such store, if the shadow keeps issue clocks. */
bool shadow_has_store_after(const struct shadow *shadow, struct address_range bytes,
                            uint16_t clock_index, const tick *clock, tick *known);

/* Keeps the records of updates of `bytes` until shadow_release. Returns the losses so far. */
uint64_t shadow_hold(const struct shadow *shadow, struct address_range bytes);
void shadow_release(const struct shadow *shadow);
