/* A lock serialiser in front of a pretend library that is as strict as MPICH: any misuse aborts the
 * test. */
#pragma once

#include "fixups/locks/serialiser.h"
#include "unit.h"

#include <string.h>

enum { TARGETS = 40, LIBRARY_ERROR = 17 };
enum held { UNLOCKED, SHARED, EXCLUSIVE };

static struct lock_table table;
static struct serialiser serialiser;

/* Relaxed throughout, so that ThreadSanitizer sees only the order that the serialiser itself gives.
 */
static struct {
    _Atomic int held[TARGETS];
    _Atomic bool all_held;
    _Atomic bool last_was_nocheck;
    _Atomic int failing_target;
    _Atomic long locks, unlocks, flushes, progress, overlaps;
    _Atomic int last_outcome;
} seen;

#define COUNT(counter) atomic_fetch_add_explicit(&(counter), 1, memory_order_relaxed)
#define SWAP(atomic, value) atomic_exchange_explicit(&(atomic), value, memory_order_relaxed)

static bool library_covers(int target) {
    return load_relaxed(seen.all_held) || load_relaxed(seen.held[target]) != UNLOCKED;
}

static int pretend_lock(void *context, const struct lock_request *request) {
    (void)context;
    if (request->target == load_relaxed(seen.failing_target))
        return LIBRARY_ERROR;
    if (request->target == ALL_TARGETS) {
        REQUIRE(!SWAP(seen.all_held, true));
        for (int target = 0; target < TARGETS; target++)
            REQUIRE(load_relaxed(seen.held[target]) == UNLOCKED);
    } else {
        REQUIRE(SWAP(seen.held[request->target], request->exclusive ? EXCLUSIVE : SHARED) ==
                UNLOCKED);
        REQUIRE(!load_relaxed(seen.all_held));
    }
    store_relaxed(seen.last_was_nocheck, request->nocheck);
    COUNT(seen.locks);
    return 0;
}

static int pretend_unlock(void *context, int target) {
    (void)context;
    REQUIRE(target == ALL_TARGETS ? SWAP(seen.all_held, false)
                                  : SWAP(seen.held[target], UNLOCKED) != UNLOCKED);
    COUNT(seen.unlocks);
    return 0;
}

static int pretend_join(void *context, int target) {
    (void)context;
    for (int each = 0; each < TARGETS; each++)
        REQUIRE((target != ALL_TARGETS && target != each) || library_covers(each));
    return 0;
}

static int pretend_flush(void *context, int target) {
    COUNT(seen.flushes);
    return pretend_join(context, target);
}

static void pretend_progress(void *context) {
    (void)context;
    COUNT(seen.progress);
}

static void note_overlap(void *context, const struct lock_request *request,
                         const struct overlap *held, enum serialiser_outcome outcome) {
    (void)context;
    REQUIRE(held->site.address && (!held->own || held->site.thread == request->site.thread));
    store_relaxed(seen.last_outcome, outcome);
    COUNT(seen.overlaps);
}

static int set_up_serialiser(void **state) {
    (void)state;
    static const struct serialiser_library library = {pretend_lock, pretend_unlock, pretend_flush,
                                                      pretend_join, pretend_progress};
    memset(&seen, 0, sizeof seen);
    seen.failing_target = TARGETS;
    serialiser = (struct serialiser){
        .may_wait = true, .table = &table, .library = &library, .overlap = note_overlap};
    lock_table_init(&table, TARGETS);
    return 0;
}

static int check_serialiser_is_idle(void **state) {
    (void)state;
    bool idle = seen.locks == seen.unlocks && !table.hold_count && !lock_table_in_use(&table) &&
                !serialiser.waiters && !serialiser.listeners && !serialiser.due_waiters;
    lock_table_destroy(&table);
    return !idle;
}

/* The next two functions do as the wrappers do. */

static int lock_with(int target, enum held mode, bool nocheck) {
    struct lock_request request = {target, mode == EXCLUSIVE, nocheck,
                                   .site = {.address = &table, .thread = thread_id()}};
    struct lock_slot *slot = serialiser_try_lock(&serialiser, &table, &request);
    return slot ? serialiser_opened(&serialiser, slot, pretend_lock(NULL, &request))
                : serialiser_lock(&serialiser, &request);
}

static int try_unlock(int target) {
    struct lock_slot *slot = serialiser_try_unlock(&table, target);
    return slot ? serialiser_closed(&serialiser, slot, pretend_unlock(NULL, target))
                : serialiser_unlock(&serialiser, target);
}

static void lock(int target, enum held mode) {
    REQUIRE(lock_with(target, mode, false) == 0);
}

static void unlock(int target) {
    REQUIRE(try_unlock(target) == 0);
}
