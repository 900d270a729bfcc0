/* The lock serialiser makes each thread's lock..unlock on one window behave as an epoch of its own.
 *
 * Conflicting epochs take turns. Compatible ones may share the library's epoch; every unlock but
 * the last is then a flush. admission.c decides who may enter, and serialiser.c keeps the others
 * waiting and calls the library. docs/locks.md states the guarantees. */
#pragma once

#include "fixups/locks/admission.h"

int serialiser_lock(struct serialiser *serialiser, const struct lock_request *request);
int serialiser_unlock(struct serialiser *serialiser, int target);

/* The fast path, for when no other thread competes: if serialiser_try_* gives a slot, call the
 * library and then serialiser_opened or serialiser_closed. Otherwise nothing has changed. */

INLINE void serialiser_begin_opening(struct lock_slot *slot, const struct lock_request *request) {
    slot->epoch.exclusive = request->exclusive;
    slot->epoch.nocheck = request->nocheck;
    store_relaxed(slot->epoch.grant, GRANT_UNKNOWN);
    slot->epoch.spread = false;
    slot->epoch.has_carried_nested = false;
    slot->epoch.users = 1;
    slot->epoch.changing_thread = request->site.thread;
    slot->epoch.contended_ns = 0;
    store_relaxed(slot->epoch.phase, PHASE_OPENING);
}

INLINE void serialiser_begin_closing(struct lock_slot *slot, uint32_t thread) {
    slot->epoch.changing_thread = thread;
    store_relaxed(slot->epoch.phase, PHASE_CLOSING);
}

/* The next two need the table's mutex. */
INLINE bool serialiser_may_open(const struct serialiser *serialiser, const struct lock_table *table,
                                const struct lock_slot *slot, const struct lock_request *request) {
    bool alone = request->target == ALL_TARGETS ? !table->listed && !serialiser->spreads_lock_all
                                                : lock_slot_phase(&table->all) == PHASE_CLOSED;
    return LIKELY(alone && lock_slot_phase(slot) == PHASE_CLOSED && !serialiser->due_waiters &&
                  !(request->nocheck && serialiser->drops_nocheck));
}

INLINE bool serialiser_may_close(const struct lock_slot *slot) {
    return LIKELY(lock_slot_phase(slot) == PHASE_OPEN && slot->epoch.users == 1 &&
                  load_relaxed(slot->hold_count) == 1 && !slot->epoch.spread);
}

INLINE struct lock_slot *serialiser_try_lock(struct serialiser *serialiser,
                                             struct lock_table *table,
                                             const struct lock_request *request) {
    struct lock_slot *slot = lock_slot_peek(table, request->target);
    if (UNLIKELY(!slot))
        return NULL;
    _Atomic bool *entered = biased_lock_enter(&table->mutex, request->site.thread);
    if (serialiser_may_open(serialiser, table, slot, request)) {
        serialiser_begin_opening(slot, request);
        lock_slot_add(table, slot, (struct hold){.site = request->site});
    } else {
        slot = NULL;
    }
    biased_lock_leave(entered);
    return slot;
}

INLINE struct lock_slot *serialiser_try_unlock(struct lock_table *table, int target) {
    struct lock_slot *slot = lock_slot_peek(table, target);
    if (UNLIKELY(!slot))
        return NULL;
    uint32_t thread = thread_id();
    _Atomic bool *entered = biased_lock_enter(&table->mutex, thread);
    if (serialiser_may_close(slot)) {
        lock_slot_pop(table, slot);
        serialiser_begin_closing(slot, thread);
    } else {
        slot = NULL;
    }
    biased_lock_leave(entered);
    return slot;
}

/* Undoes a lock that the library has refused. */
COLD void serialiser_abandon(struct serialiser *serialiser, struct lock_slot *slot);

/* Wakes the listening waiters that may now enter. Takes the mutex. */
void serialiser_notify(struct serialiser *serialiser);

INLINE void serialiser_set_phase(struct serialiser *serialiser, struct lock_slot *slot,
                                 enum epoch_phase phase) {
    /* Pairs with lock_slot_phase. With no fence here a listener can be missed, which is cheaper
     * than the fence: a waiter sleeps only for a bounded time. */
    atomic_store_explicit(&slot->epoch.phase, (uint8_t)phase, memory_order_release);
    if (UNLIKELY(load_relaxed(serialiser->listeners)))
        serialiser_notify(serialiser);
}

INLINE int serialiser_opened(struct serialiser *serialiser, struct lock_slot *slot, int error) {
    if (UNLIKELY(error))
        serialiser_abandon(serialiser, slot);
    else
        serialiser_set_phase(serialiser, slot, PHASE_OPEN);
    return error;
}

INLINE int serialiser_closed(struct serialiser *serialiser, struct lock_slot *slot, int error) {
    serialiser_set_phase(serialiser, slot, PHASE_CLOSED);
    return error;
}
