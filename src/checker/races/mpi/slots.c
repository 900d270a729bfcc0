#include "checker/races/mpi/slots.h"

#include "report/coverage.h"

/* Returns whether the slot has had this version of the thread's clock already. */
INLINE bool was_released(struct thread_state *thread, uint64_t slot) {
    struct released_slot *released = &thread->released[hash_slot(slot, RELEASED_BITS)];
    if (released->slot == slot && released->version == thread->version)
        return true;
    *released = (struct released_slot){slot, thread->version};
    return false;
}

static NOINLINE void release_remotely(struct thread_state *thread, const struct target *target,
                                      uint64_t key) {
    clock_copy(thread->copy, thread->clock);
    races_leave();
    remote_slots_raise(target->world_rank, key, thread->copy);
    thread_states_lock();
}

void slot_release(struct thread_state *thread, struct race_window *window,
                  const struct target *target, uint64_t key) {
    if (was_released(thread, hash_mix(window->common->id + (uint64_t)target->rank, key)))
        return;
    if (LIKELY(!window->spans_hosts))
        node_slots_raise(target->node_rank, key, thread->clock);
    else if (remote_inbox_changes)
        release_remotely(thread, target, key);
}

static NOINLINE void read_remotely(struct thread_state *thread, const struct target *target,
                                   uint64_t key, tick *clock) {
    if (remote_inbox_changes) {
        races_leave();
        bool is_shared = remote_slots_fetch(target->world_rank, key, thread->fetched);
        clock_join(clock, thread->fetched);
        thread_states_lock();
        thread_states.assumed += is_shared;
    } else {
        coverage_gap("races under locks are not looked for across hosts, since the library would "
                     "not make a window for that");
        thread_assume_order(thread);
        clock_join(clock, thread->clock);
    }
}

void slot_read(struct thread_state *thread, struct race_window *window, const struct target *target,
               uint64_t key, tick *clock) {
    if (window->spans_hosts)
        read_remotely(thread, target, key, clock);
    else
        node_slots_read(target->node_rank, key, clock);
}

/* With other threads, the one that fetched may be still to come and flush. */
void acquire_after_fetches(struct thread_state *thread, struct race_window *window,
                           struct target *target) {
    const unsigned key_count = target->key_count;
    uint64_t keys[KEYS_KEPT]; /* a copy, since a read across hosts leaves the lock */
    memcpy(keys, target->keys, sizeof keys);
    if (thread_states.alive == 1 && !target->has_fetches) {
        target->key_count = 0;
        target->fetches_stores = false;
    }
    tick *acquired = blank_copy(thread);
    slot_read(thread, window, target, key_for(window, AFTER_STORES), acquired);
    if (key_count > KEYS_KEPT)
        slot_read(thread, window, target, INBOX_KEY, acquired);
    for (unsigned i = 0; i < key_count && key_count <= KEYS_KEPT; i++)
        slot_read(thread, window, target, keys[i], acquired);
    thread_acquire(thread, acquired);
}

void release_stores(struct thread_state *thread, struct race_window *window) {
    const struct target *own = target_in(window, window->common->rank);
    thread_publish(thread);
    if (own)
        slot_release(thread, window, own, key_for(window, AFTER_STORES));
}

void release_to_host(struct thread_state *thread, const struct race_window *window) {
    if (!was_released(thread, key_for(window, AFTER_SYNC)))
        node_slots_raise(0, key_for(window, AFTER_SYNC), thread->clock);
}
