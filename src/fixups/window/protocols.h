/* How the ranks of one host synchronise through shared memory. Plain C11 over plain data, so that
 * the tests can run it as threads. Counters wrap, and all zeros is the state to start from. */
#pragma once

#include "util/fence.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every ordering has a name, so that a test can weaken it and see that something breaks. */
#ifndef ORDER
#define ORDER(name, order) memory_order_##order
#define FENCE(order) memory_fence(order)
#endif

_Static_assert(ATOMIC_LONG_LOCK_FREE == 2 && ATOMIC_CHAR_LOCK_FREE == 2,
               "an atomic that is emulated with a lock does not work between processes");

/* One step of a wait, supplied by whoever uses the protocols. `steps` starts at 0. */
void protocol_wait(unsigned *steps);

/* What a flush, an unlock or a sync does for direct access. Earlier stores come before a flag that
 * is put later, and before any later load, here or on another window. */
INLINE void complete_direct_access(void) {
    /* Pairs with itself or ACCESS_OBSERVED in whoever reads the flag. */
    FENCE(ORDER(ACCESS_COMPLETED, seq_cst));
}

/* What local completion does, and a lock that takes none of ours. A flag is read before the data.
 */
INLINE void observe_direct_access(void) {
    /* Pairs with ACCESS_COMPLETED. */
    FENCE(ORDER(ACCESS_OBSERVED, acquire));
}

/* A counter with one writer, which tells one reader how often something has happened. Fence, post
 * and complete are all made of these. */
typedef _Atomic uint32_t shared_counter;

INLINE void counter_signal(shared_counter *counter, uint32_t count) {
    /* Pairs with COUNTER_SEEN: the reader sees what the writer did before. */
    atomic_store_explicit(counter, count, ORDER(COUNTER_SIGNALLED, release));
}

INLINE bool counter_has_reached(const shared_counter *counter, uint32_t count) {
    /* Pairs with COUNTER_SIGNALLED. */
    return (int32_t)(atomic_load_explicit(counter, ORDER(COUNTER_SEEN, acquire)) - count) >= 0;
}

INLINE void counter_await(const shared_counter *counter, uint32_t count) {
    for (unsigned steps = 0; !counter_has_reached(counter, count);)
        protocol_wait(&steps);
}

/* A readers-writer lock that serves requests in order. Both words count exclusive locks in their
 * low half and shared ones in their high half, with the same carries. */
struct fair_lock {
    _Atomic uint64_t requested;
    _Atomic uint64_t released;
    _Atomic uint32_t insisting; /* exclusive locks outside the queue, for which shared ones wait */
};

#define ONE_EXCLUSIVE UINT64_C(1)
#define ONE_SHARED (UINT64_C(1) << 32)

/* `earlier` is what had been requested before this lock. */
INLINE bool fair_lock_is_granted(const struct fair_lock *lock, uint64_t earlier, bool exclusive) {
    /* Pairs with EXCLUSIVE_RELEASED and SHARED_RELEASED: the earlier epochs are over. */
    uint64_t released = atomic_load_explicit(&lock->released, ORDER(LOCK_GRANTED, acquire));
    return !((released ^ earlier) & (exclusive ? UINT64_MAX : ONE_SHARED - 1));
}

INLINE void fair_lock_acquire(struct fair_lock *lock, bool exclusive) {
    uint64_t earlier = atomic_fetch_add_explicit(
        &lock->requested, exclusive ? ONE_EXCLUSIVE : ONE_SHARED, memory_order_relaxed);
    for (unsigned steps = 0; !fair_lock_is_granted(lock, earlier, exclusive);)
        protocol_wait(&steps);
}

INLINE bool fair_lock_admits(const struct fair_lock *lock, uint64_t earlier, bool exclusive) {
    return fair_lock_is_granted(lock, earlier, exclusive) &&
           (exclusive || !load_relaxed(lock->insisting));
}

/* Takes the lock if it would be granted at once, and otherwise holds up nobody. */
INLINE bool fair_lock_try(struct fair_lock *lock, bool exclusive) {
    for (uint64_t earlier = load_relaxed(lock->requested);
         fair_lock_admits(lock, earlier, exclusive);)
        if (atomic_compare_exchange_weak_explicit(
                &lock->requested, &earlier, earlier + (exclusive ? ONE_EXCLUSIVE : ONE_SHARED),
                memory_order_relaxed, memory_order_relaxed))
            return true;
    return false;
}

INLINE void fair_lock_release(struct fair_lock *lock, bool exclusive) {
    /* Each release pairs with LOCK_GRANTED. An exclusive holder is the word's only writer. */
    if (exclusive)
        atomic_store_explicit(&lock->released, load_relaxed(lock->released) + ONE_EXCLUSIVE,
                              ORDER(EXCLUSIVE_RELEASED, release));
    else
        atomic_fetch_add_explicit(&lock->released, ONE_SHARED, ORDER(SHARED_RELEASED, release));
}

/* Held by a bulk accumulate on its target. Those use plain vector instructions, which are not
 * atomic with the processor's atomics, so the two kinds keep out of each other's way: a rank
 * announces a small update and then looks at the lock; a bulk one takes the lock and then looks at
 * every announcement. All four steps are sequentially consistent, so one always sees the other.
 *
 * Not a queue: with more threads than cores, each update would wait for a context switch. */
struct bulk_lock {
    _Atomic bool taken;
};

/* Names the target that a rank is updating, plus one. The rank's threads share it. */
typedef _Atomic uint32_t announcement;

INLINE void small_update_end(announcement *own) {
    /* Pairs with SMALL_SEEN_OVER, and with SMALL_ANNOUNCED in the rank's next thread. */
    atomic_store_explicit(own, 0, ORDER(SMALL_OVER, release));
}

/* False if the update has to be done as a bulk one. */
INLINE bool small_update_begin(announcement *own, struct bulk_lock *lock, int target) {
    uint32_t idle = 0;
    /* Pairs with SMALL_OVER, so that a bulk update that sees this thread's end sees the last's. */
    if (UNLIKELY(!atomic_compare_exchange_strong_explicit(own, &idle, (uint32_t)target + 1,
                                                          ORDER(SMALL_ANNOUNCED, seq_cst),
                                                          memory_order_relaxed)))
        return false;
    /* Pairs with BULK_OVER: the atomic works on what the last bulk update left. */
    if (LIKELY(!atomic_load_explicit(&lock->taken, ORDER(BULK_SEEN_OVER, seq_cst))))
        return true;
    small_update_end(own);
    return false;
}

/* `first` is the host's first rank's announcement, and the others follow `stride` bytes apart. */
INLINE void bulk_update_begin(struct bulk_lock *lock, int target, const announcement *first,
                              size_t stride, int ranks) {
    unsigned steps = 0;
    /* Pairs with BULK_OVER. */
    while (load_relaxed(lock->taken) ||
           atomic_exchange_explicit(&lock->taken, true, ORDER(BULK_TURN, seq_cst)))
        protocol_wait(&steps);
    for (size_t rank = 0; rank < (size_t)ranks; rank++) {
        const announcement *theirs = first + rank * stride / sizeof *first;
        /* Pairs with SMALL_OVER: plain loads see what the atomics left. */
        while (atomic_load_explicit(theirs, ORDER(SMALL_SEEN_OVER, seq_cst)) ==
               (uint32_t)target + 1)
            protocol_wait(&steps);
    }
}

INLINE void bulk_update_end(struct bulk_lock *lock) {
    /* Pairs with BULK_TURN and BULK_SEEN_OVER. */
    atomic_store_explicit(&lock->taken, false, ORDER(BULK_OVER, release));
}

/* Counts the operations on one target that went to the library, so that a flush need go there only
 * if one is outstanding. Shared by a process's threads. */
struct backlog {
    _Atomic uint64_t issued;
    _Atomic uint64_t flushed;
};

/* After the library has taken the operation. */
INLINE void backlog_add(struct backlog *backlog) {
    /* Pairs with ISSUE_SEEN: a flush that counts it comes after it in the library too. */
    atomic_fetch_add_explicit(&backlog->issued, 1, ORDER(ISSUED, release));
}

/* If there is any, flush, and then pass *mark to backlog_clear. */
INLINE bool backlog_is_pending(const struct backlog *backlog, uint64_t *mark) {
    /* Pairs with ISSUED. */
    *mark = atomic_load_explicit(&backlog->issued, ORDER(ISSUE_SEEN, acquire));
    /* Pairs with CLEARED: another thread's flush is as good as our own. */
    return atomic_load_explicit(&backlog->flushed, ORDER(CLEAR_SEEN, acquire)) < *mark;
}

/* A slower thread may store an older mark, which costs no more than a needless flush. */
INLINE void backlog_clear(struct backlog *backlog, uint64_t mark) {
    /* Pairs with CLEAR_SEEN. */
    atomic_store_explicit(&backlog->flushed, mark, ORDER(CLEARED, release));
}
