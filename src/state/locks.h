/* The locks that this process holds on one window. Everything here needs the table's mutex, except
 * the functions that say otherwise. */
#pragma once

#include "os/biased_lock.h"
#include "report/symbols/callsite.h"
#include "util/sparse_array.h"

enum { ALL_TARGETS = -1, SLOTS_PER_PAGE = 32, NEAR_PAGES = 8 };

/* One lock or lock_all of the program's, from the call until its unlock. */
struct hold {
    struct callsite site;
    uint64_t since_ns; /* 0 if taken without a look at the clock */
    bool is_nested;    /* a target's lock that is carried by the library's lock_all */
    bool owner_unsure; /* another thread unlocked one of several, and may have meant this one */
};

enum epoch_phase { PHASE_CLOSED, PHASE_OPENING, PHASE_OPEN, PHASE_CLOSING };

/* How sure we are that the library has granted a lock, which it may have only asked for. */
enum grant {
    GRANT_UNKNOWN,
    GRANT_REQUESTED, /* an operation with a request was made, and may have completed */
    GRANT_PRESUMED,  /* after a local flush, or any flush under lock_all */
    GRANT_SEEN,
};

/* The lock as the library sees it. The lock serialiser lets several holds share one. */
struct library_epoch {
    _Atomic uint8_t phase; /* leaves OPENING and CLOSING without the mutex */
    _Atomic uint8_t grant; /* needs no mutex */
    bool exclusive;
    bool nocheck;
    bool spread;             /* a lock_all made of one shared lock for each target */
    bool has_carried_nested; /* a lock_all that has carried a lock on one target */
    uint32_t users;
    uint32_t changing_thread; /* the thread that is opening or closing it */
    uint64_t contended_ns;    /* when a second thread first wanted it, or 0 */
};

struct lock_slot {
    _Atomic uint32_t hold_count;
    uint32_t capacity;
    struct hold *holds; /* oldest first; holds[0] stays readable after the last unlock */
    struct library_epoch epoch;
    int target;
    bool listed;
    struct lock_slot *next_listed;
    struct hold only_hold; /* where `holds` points until it needs more room */
};

struct lock_table {
    struct biased_lock mutex;
    int targets;
    _Atomic uint32_t hold_count;
    _Atomic int null_holds; /* locks of MPI_PROC_NULL, which conflict with nothing */
    /* Pages are made on first use: most programs lock few targets. */
    struct sparse_array pages;
    _Atomic(struct lock_slot *) near_pages[NEAR_PAGES]; /* the first few again, to spare a search */
    struct lock_slot *listed; /* every target in use, and some that were */
    struct lock_slot all;
};

void lock_table_init(struct lock_table *table, int targets);
void lock_table_destroy(struct lock_table *table);

/* Needs no mutex. `target` is a rank of the window. NULL if it was never locked. */
INLINE struct lock_slot *lock_slot_of_rank(struct lock_table *table, int target) {
    unsigned index = (unsigned)target / SLOTS_PER_PAGE;
    /* Pairs with the release in lock_slot_make. */
    struct lock_slot *page =
        LIKELY(index < NEAR_PAGES)
            ? atomic_load_explicit(&table->near_pages[index], memory_order_acquire)
            : (void *)sparse_get(&table->pages, index);
    return page ? &page[(unsigned)target % SLOTS_PER_PAGE] : NULL;
}

/* As lock_slot_of_rank, for ALL_TARGETS too. */
INLINE struct lock_slot *lock_slot_peek(struct lock_table *table, int target) {
    return target == ALL_TARGETS ? &table->all : lock_slot_of_rank(table, target);
}

/* NULL if there is no memory. */
struct lock_slot *lock_slot_make(struct lock_table *table, int target);

INLINE enum epoch_phase lock_slot_phase(const struct lock_slot *slot) {
    /* Pairs with the release that ends OPENING or CLOSING. */
    return atomic_load_explicit(&slot->epoch.phase, memory_order_acquire);
}

INLINE bool lock_slot_in_use(const struct lock_slot *slot) {
    return load_relaxed(slot->hold_count) > 0 || lock_slot_phase(slot) != PHASE_CLOSED;
}

/* Whether the library has this very lock, or is taking or giving it up. */
INLINE bool lock_slot_is_the_librarys(const struct lock_slot *slot) {
    if (lock_slot_phase(slot) != PHASE_CLOSED)
        return !slot->epoch.spread;
    return load_relaxed(slot->hold_count) && !slot->holds[0].is_nested;
}

/* Where the library's lock on the slot was asked for. */
INLINE struct callsite lock_table_opener(const struct lock_table *table,
                                         const struct lock_slot *slot) {
    bool is_spread = !load_relaxed(slot->hold_count) && lock_slot_in_use(&table->all);
    return (is_spread ? &table->all : slot)->holds[0].site;
}

/* Needs no mutex. `target` is a rank of the window. */
INLINE void lock_table_note_grant(struct lock_table *table, int target, enum grant grant) {
    struct lock_slot *slot =
        load_relaxed(table->all.hold_count) ? &table->all : lock_slot_of_rank(table, target);
    if (slot == &table->all && grant > GRANT_PRESUMED)
        grant = GRANT_PRESUMED;
    if (LIKELY(slot) && UNLIKELY(load_relaxed(slot->epoch.grant) < grant))
        store_relaxed(slot->epoch.grant, (uint8_t)grant);
}

/* Needs no mutex. `target` is a rank of the window. */
INLINE bool lock_table_covers(struct lock_table *table, int target) {
    if (load_relaxed(table->all.hold_count))
        return true;
    const struct lock_slot *slot = lock_slot_of_rank(table, target);
    return slot && load_relaxed(slot->hold_count);
}

/* Needs no mutex. */
INLINE bool lock_table_is_passive(const struct lock_table *table) {
    return load_relaxed(table->hold_count) || load_relaxed(table->null_holds);
}

INLINE void lock_slot_list(struct lock_table *table, struct lock_slot *slot) {
    if (LIKELY(slot->listed))
        return;
    slot->listed = true;
    slot->next_listed = table->listed;
    table->listed = slot;
}

/* The targets in use, linked by next_listed. */
struct lock_slot *lock_table_in_use(struct lock_table *table);

/* False if there is no memory. A slot always has room for one. */
bool lock_slot_make_room(struct lock_slot *slot);

INLINE void lock_slot_add(struct lock_table *table, struct lock_slot *slot, struct hold hold) {
    uint32_t count = load_relaxed(slot->hold_count);
    slot->holds[count] = hold;
    store_relaxed(slot->hold_count, count + 1);
    store_relaxed(table->hold_count, load_relaxed(table->hold_count) + 1);
    lock_slot_list(table, slot);
}

/* Removes the last hold. */
INLINE void lock_slot_pop(struct lock_table *table, struct lock_slot *slot) {
    store_relaxed(slot->hold_count, load_relaxed(slot->hold_count) - 1);
    store_relaxed(table->hold_count, load_relaxed(table->hold_count) - 1);
}

/* Removes the thread's hold, or else the oldest: any thread may unlock. There must be one. */
struct hold lock_slot_release(struct lock_table *table, struct lock_slot *slot, uint32_t thread);

/* What a new lock runs into. */
struct overlap {
    struct callsite site; /* no address if nothing */
    int target;
    bool own; /* the same thread's */
};

/* The thread's own lock if one overlaps, otherwise the oldest other. */
struct overlap lock_table_overlap(struct lock_table *table, int target, uint32_t thread);

/* The functions below take the mutex themselves. */

/* Adds a hold that no serialiser manages, and tells what it overlaps. False if there is no memory.
 */
bool lock_table_record(struct lock_table *table, int target, struct callsite site,
                       struct overlap *held);
void lock_table_forget(struct lock_table *table, int target);

/* Some lock that is held on `target`, or on any of ALL_TARGETS. */
struct overlap lock_table_held(struct lock_table *table, int target);

/* After a flush of all targets. */
void lock_table_note_grants(struct lock_table *table);

/* Where the library's lock on `target` was asked for; no address if it has none. */
struct callsite lock_table_site(struct lock_table *table, int target);
