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

enum {
    KEYS_OF_FLAG = LARGEST_FLAG / KEY_BYTES + 1,
    KEYS_OF_FETCHES = FLAGS_KEPT * KEYS_OF_FLAG + 2,
    MOST_KEYS = LARGEST_LOAD_WITH_KEYS / KEY_BYTES
};

/* What one round trip to another host does. */
struct trip {
    size_t count;
    struct slot_access accesses[MOST_KEYS + 1];
};

static void add_to_trip(struct trip *trip, const uint64_t *keys, size_t count, tick *clock,
                        bool raises) {
    for (size_t i = 0; i < count; i++)
        trip->accesses[trip->count++] = (struct slot_access){keys[i], clock, raises};
}

static void make_trip(const struct target *target, const struct trip *trip) {
    const bool waits = target->world_rank != job.rank || trip->accesses->raises;
    if (waits)
        races_leave();
    const bool is_shared = remote_slots_access(target->world_rank, trip->accesses, trip->count);
    if (waits)
        thread_states_lock();
    if (is_shared)
        note_assumption(ASSUMED_SHARED_CLOCK);
}

static NOINLINE void release_remotely(struct thread_state *thread, const struct target *target,
                                      const uint64_t *keys, size_t count) {
    struct trip trip;
    trip.count = 0;
    clock_copy(thread->copy, thread->clock);
    add_to_trip(&trip, keys, count, thread->copy, true);
    make_trip(target, &trip);
}

INLINE uint64_t name_of_slot(const struct race_window *window, const struct target *target,
                             uint64_t key) {
    return hash_mix(window->common->id + (uint64_t)target->rank, key);
}

bool slots_release(struct thread_state *thread, struct race_window *window,
                   const struct target *target, uint64_t *keys, size_t count) {
    size_t left = 0;
    bool is_news = false;
    for (size_t i = 0; i < count; i++) {
        is_news = !was_released(thread, name_of_slot(window, target, keys[i]));
        if (is_news && LIKELY(!window->spans_hosts))
            is_news = node_slots_raise(target->node_rank, keys[i], thread->clock);
        else if (is_news)
            keys[left++] = keys[i];
    }
    if (UNLIKELY(left) && remote_inbox_changes)
        release_remotely(thread, target, keys, left);
    return is_news;
}

/* Without them, the thread is taken to be after everything. */
static bool has_remote_slots(struct thread_state *thread) {
    if (remote_inbox_changes)
        return true;
    coverage_gap("races under locks are not looked for across hosts, since the library would "
                 "not make a window for that");
    thread_assume_order(thread);
    return false;
}

static NOINLINE void read_remotely(struct thread_state *thread, const struct target *target,
                                   const uint64_t *keys, size_t count, tick *clock) {
    if (!has_remote_slots(thread)) {
        clock_join(clock, thread->clock);
        return;
    }
    struct trip trip;
    trip.count = 0;
    add_to_trip(&trip, keys, count, clock, false);
    if (count)
        make_trip(target, &trip);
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
 * stores anyway. */
static uint64_t key_for_wide_flags(const struct race_window *window) {
    return key_for(window, feed ? AFTER_WIDE_FLAGS : AFTER_STORES);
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

/* Returns how many there are. The first `*assumed` give order that may be false. */
INLINE size_t list_keys_of_fetches(const struct thread_state *thread,
                                   const struct race_window *window, const struct target *target,
                                   uint64_t keys[KEYS_OF_FETCHES], size_t *assumed) {
    const unsigned count = target->flag_count;
    uint64_t *end = keys;
    if (may_have_fetched_store(thread, window, target))
        *end++ = key_for(window, AFTER_STORES);
    if (count > FLAGS_KEPT)
        *end++ = INBOX_KEY;
    else if (feed)
        *end++ = key_for_wide_flags(window);
    *assumed = (size_t)(end - keys);
    for (unsigned i = 0; i < count && count <= FLAGS_KEPT; i++)
        end = list_keys(end, target->flags[i].bytes, target->flags[i].step);
    return (size_t)(end - keys);
}

/* False, with no change to the trip, if there is no memory. */
static bool add_fetches_to_trip(struct trip *trip, struct thread_state *thread,
                                const struct race_window *window, const struct target *target,
                                const tick *start, struct fetched_clocks *fetched) {
    uint64_t keys[KEYS_OF_FETCHES];
    size_t assumed = 0;
    const size_t count = list_keys_of_fetches(thread, window, target, keys, &assumed);
    *fetched = (struct fetched_clocks){snapshot_of(start), snapshot_of(start),
                                       target->flag_count > FLAGS_KEPT ? ASSUMED_ANY_FLAG
                                                                       : ASSUMED_STORED_FLAG};
    if (!fetched->certain || !fetched->assumed)
        return false;
    add_to_trip(trip, keys, assumed, fetched->assumed->times, false);
    add_to_trip(trip, keys + assumed, count - assumed, fetched->certain->times, false);
    return true;
}

void acquire_fetched(struct thread_state *thread, struct fetched_clocks fetched) {
    if (fetched.certain && fetched.assumed) {
        thread_acquire(thread, fetched.certain->times);
        thread_assume(thread, fetched.assumed->times, fetched.assumption);
    }
    snapshot_drop(fetched.certain);
    snapshot_drop(fetched.assumed);
}

/* With other threads, the one that fetched may be still to come and flush. */
INLINE void forget_fetches(struct target *target) {
    if (thread_states.alive == 1 && !target->has_fetches) {
        target->flag_count = 0;
        target->fetches_stores = false;
    }
}

static NOINLINE void acquire_remotely(struct thread_state *thread, const struct race_window *window,
                                      struct target *target) {
    struct fetched_clocks fetched = {0};
    struct trip trip;
    trip.count = 0;
    if (!has_remote_slots(thread))
        return;
    if (!add_fetches_to_trip(&trip, thread, window, target, blank_copy(thread), &fetched))
        thread_assume_order(thread);
    forget_fetches(target);
    if (trip.count)
        make_trip(target, &trip);
    acquire_fetched(thread, fetched);
}

void acquire_after_fetches(struct thread_state *thread, struct race_window *window,
                           struct target *target) {
    if (UNLIKELY(window->spans_hosts)) {
        acquire_remotely(thread, window, target);
        return;
    }
    uint64_t keys[KEYS_OF_FETCHES];
    size_t assumed = 0;
    const size_t count = list_keys_of_fetches(thread, window, target, keys, &assumed);
    forget_fetches(target);
    for (size_t i = count; i-- > 0;)
        if (node_slots_acquire(target->node_rank, keys[i], thread) && i < assumed)
            note_assumption(keys[i] == key_for(window, AFTER_STORES) ? ASSUMED_STORED_FLAG
                                                                     : ASSUMED_ANY_FLAG);
}

struct fetched_clocks exchange_before_unlock(struct thread_state *thread,
                                             struct race_window *window, struct target *target,
                                             uint64_t own_key, const uint64_t *keys, size_t count,
                                             tick *clock) {
    struct fetched_clocks fetched = {0};
    struct trip trip;
    trip.count = 0;
    thread_stamp(thread);
    struct clock_snapshot *released = remote_inbox_changes ? snapshot_of(thread->clock) : NULL;
    if (!released) {
        slots_read(thread, window, target, keys, count, clock);
        return fetched;
    }
    was_released(thread, name_of_slot(window, target, own_key));
    add_to_trip(&trip, &own_key, 1, released->times, true);
    add_to_trip(&trip, keys, count, clock, false);
    if (target->fetches_stores && thread_states.alive == 1 &&
        add_fetches_to_trip(&trip, thread, window, target, clock, &fetched)) {
        target->flag_count = 0;
        target->fetches_stores = false;
    }
    make_trip(target, &trip);
    snapshot_drop(released);
    return fetched;
}

/* Any load may have found a flag, but only one that polls is taken to have read more than it has.
 * The other threads may be told in ways that are not seen. */
void acquire_after_load(struct thread_state *thread, struct race_window *window,
                        const struct target *own, struct address_range bytes,
                        struct callsite poll) {
    uint64_t keys[MOST_KEYS + 1];
    const bool has_keys = bytes.end - bytes.first <= LARGEST_LOAD_WITH_KEYS;
    tick *acquired = blank_copy(thread);
    if (has_keys)
        slots_read(thread, window, own, keys, (size_t)(list_keys(keys, bytes, KEY_BYTES) - keys),
                   acquired);
    thread_acquire(thread, acquired);
    if (poll.address)
        slots_read(thread, window, own,
                   &(uint64_t){has_keys ? key_for_wide_flags(window) : INBOX_KEY}, 1, acquired);
    if (thread_acquire(thread, acquired))
        note_assumption_at(ASSUMED_ANY_FLAG, poll);
    thread_tell_all(acquired);
}

void release_stores(struct thread_state *thread, struct race_window *window) {
    const struct target *own = target_in(window, window->common->rank);
    thread_publish(thread);
    if (own)
        slots_release(thread, window, own, &(uint64_t){key_for(window, AFTER_STORES)}, 1);
}

void release_to_host(struct thread_state *thread, const struct race_window *window) {
    if (!was_released(thread, key_for_sync(window)))
        node_slots_raise(0, key_for_sync(window), thread->clock);
}
