#include "checker/races/mpi/slots.h"

#include "checker/races/mpi/delivery.h"
#include "report/coverage.h"

/* Returns whether the slot has had this version of the thread's clock already. */
INLINE bool was_released(struct thread_state *thread, uint64_t slot) {
    struct released_slot *released = &thread->released[hash_slot(slot, RELEASED_BITS)];
    if (released->slot == slot && released->version == thread->version)
        return true;
    *released = (struct released_slot){slot, thread->version};
    return false;
}

enum { KEYS_OF_FLAG = LARGEST_FLAG / KEY_BYTES + 1 };

static NOINLINE void release_remotely(struct thread_state *thread, const struct target *target,
                                      const uint64_t *keys, size_t count) {
    clock_copy(thread->copy, thread->clock);
    races_leave();
    remote_slots_raise(target->world_rank, keys, count, thread->copy);
    thread_states_lock();
}

bool slots_release(struct thread_state *thread, struct race_window *window,
                   const struct target *target, uint64_t *keys, size_t count) {
    size_t left = 0;
    bool is_news = false;
    for (size_t i = 0; i < count; i++) {
        is_news =
            !was_released(thread, hash_mix(window->common->id + (uint64_t)target->rank, keys[i]));
        if (is_news && LIKELY(!window->spans_hosts))
            is_news = node_slots_raise(target->node_rank, keys[i], thread->clock);
        else if (is_news)
            keys[left++] = keys[i];
    }
    if (UNLIKELY(left) && remote_inbox_changes)
        release_remotely(thread, target, keys, left);
    return is_news;
}

static NOINLINE void read_remotely(struct thread_state *thread, const struct target *target,
                                   const uint64_t *keys, size_t count, tick *clock) {
    if (!remote_inbox_changes) {
        coverage_gap("races under locks are not looked for across hosts, since the library would "
                     "not make a window for that");
        thread_assume_order(thread);
        clock_join(clock, thread->clock);
        return;
    }
    const bool waits = target->world_rank != job.rank;
    if (waits)
        races_leave();
    const bool is_shared = remote_slots_read(target->world_rank, keys, count, clock);
    if (waits)
        thread_states_lock();
    if (is_shared)
        note_assumption(ASSUMED_SHARED_CLOCK);
}

void slots_read(struct thread_state *thread, struct race_window *window,
                const struct target *target, const uint64_t *keys, size_t count, tick *clock) {
    if (window->spans_hosts)
        read_remotely(thread, target, keys, count, clock);
    else
        for (size_t i = 0; i < count; i++)
            node_slots_read(target->node_rank, keys[i], clock);
}

/* Returns the end of the keys. */
INLINE uint64_t *list_keys(uint64_t *keys, struct address_range bytes, uint64_t step) {
    for (uint64_t key = bytes.first / KEY_BYTES * KEY_BYTES; key < bytes.end; key += step)
        *keys++ = key;
    return keys;
}

/* For flags that have no keys of their own. Where loads are not seen, every fetch reads the slot of
 * stores anyway. No address is odd. */
static uint64_t key_for_wide_flags(const struct race_window *window) {
    return feed ? (window->common->id << 2 | 1) & ~WINDOW_KEYS : key_for(window, AFTER_STORES);
}

/* A load may read any part of an element. Where loads are not seen, the inbox stands for them. */
bool release_flag(struct thread_state *thread, struct race_window *window,
                  const struct target *target, struct flag flag, bool is_atomic) {
    uint64_t keys[KEYS_OF_FLAG + 1];
    uint64_t *end = keys;
    if ((is_atomic || feed) && flag.step)
        end = list_keys(keys, flag.bytes, feed ? KEY_BYTES : flag.step);
    else if (is_atomic || feed)
        *end++ = key_for_wide_flags(window);
    *end++ = INBOX_KEY;
    return slots_release(thread, window, target, keys, (size_t)(end - keys));
}

/* A store that a fetch has seen is on record, or else still in the log of one of its rank's
 * threads. */
INLINE bool may_have_fetched_store(const struct thread_state *thread,
                                   const struct race_window *window, const struct target *target) {
    const unsigned count = target->flag_count;
    if (!feed || window->spans_hosts || count > FLAGS_KEPT ||
        has_unsubmitted_accesses(target->node_rank))
        return true;
    for (unsigned i = 0; i < count; i++)
        if (delivery_target_has_store(thread, target, target->flags[i].bytes))
            return true;
    return false;
}

/* With other threads, the one that fetched may be still to come and flush. */
void acquire_after_fetches(struct thread_state *thread, struct race_window *window,
                           struct target *target) {
    const unsigned count = target->flag_count;
    uint64_t keys[FLAGS_KEPT * KEYS_OF_FLAG + 2];
    uint64_t *end = keys;
    if (may_have_fetched_store(thread, window, target))
        *end++ = key_for(window, AFTER_STORES);
    if (count > FLAGS_KEPT)
        *end++ = INBOX_KEY;
    else if (feed)
        *end++ = key_for_wide_flags(window);
    const size_t assumed = (size_t)(end - keys);
    for (unsigned i = 0; i < count && count <= FLAGS_KEPT; i++)
        end = list_keys(end, target->flags[i].bytes, target->flags[i].step);
    if (thread_states.alive == 1 && !target->has_fetches) {
        target->flag_count = 0;
        target->fetches_stores = false;
    }
    if (UNLIKELY(window->spans_hosts)) {
        read_remotely(thread, target, keys, (size_t)(end - keys), blank_copy(thread));
        thread_acquire(thread, thread->copy);
        return;
    }
    for (size_t i = (size_t)(end - keys); i-- > 0;)
        if (node_slots_acquire(target->node_rank, keys[i], thread) && i < assumed)
            note_assumption(keys[i] == key_for(window, AFTER_STORES) ? ASSUMED_STORED_FLAG
                                                                     : ASSUMED_ANY_FLAG);
}

void acquire_after_load(struct thread_state *thread, struct race_window *window,
                        const struct target *own, struct address_range bytes,
                        struct callsite place) {
    enum { MOST_KEYS = 64 };
    uint64_t keys[MOST_KEYS + 1];
    const bool has_keys = bytes.end - bytes.first <= (uint64_t)MOST_KEYS * KEY_BYTES;
    tick *acquired = blank_copy(thread);
    if (has_keys)
        slots_read(thread, window, own, keys, (size_t)(list_keys(keys, bytes, KEY_BYTES) - keys),
                   acquired);
    thread_acquire(thread, acquired);
    slots_read(thread, window, own, &(uint64_t){has_keys ? key_for_wide_flags(window) : INBOX_KEY},
               1, acquired);
    if (thread_acquire(thread, acquired))
        note_assumption_at(ASSUMED_ANY_FLAG, place);
}

void release_stores(struct thread_state *thread, struct race_window *window) {
    const struct target *own = target_in(window, window->common->rank);
    thread_publish(thread);
    if (own)
        slots_release(thread, window, own, &(uint64_t){key_for(window, AFTER_STORES)}, 1);
}

void release_to_host(struct thread_state *thread, const struct race_window *window) {
    if (!was_released(thread, key_for(window, AFTER_SYNC)))
        node_slots_raise(0, key_for(window, AFTER_SYNC), thread->clock);
}
