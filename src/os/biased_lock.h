/* A lock for a few instructions' work, which costs its first user, the owner, no atomic
 * instruction.
 *
 * Most windows only ever see one thread, and an atomic exchange would use most of the time that a
 * call may take. A second thread revokes the bias, which leaves a plain spin lock for good. */
#pragma once

#include "util/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeros is an unlocked lock. */
struct biased_lock {
    _Atomic uint32_t owner; /* a thread id, or one of the two below */
    _Atomic bool owner_is_inside;
    _Atomic bool taken;
};

#define BIAS_UNDECIDED 0U
#define BIAS_REVOKED UINT32_MAX

void biased_lock_enter_slowly(struct biased_lock *lock, uint32_t thread);

/* False unless the thread is the owner. Otherwise pass &owner_is_inside to biased_lock_leave. */
INLINE bool biased_lock_enter_as_owner(struct biased_lock *lock, uint32_t thread) {
    if (UNLIKELY(load_relaxed(lock->owner) != thread))
        return false;
    store_relaxed(lock->owner_is_inside, true);
    /* A revoker's membarrier makes this a full fence: it sees the flag, or we see it. */
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY(atomic_load_explicit(&lock->owner, memory_order_acquire) == thread))
        return true;
    atomic_store_explicit(&lock->owner_is_inside, false, memory_order_release);
    return false;
}

/* Returns the flag to pass to biased_lock_leave. */
INLINE _Atomic bool *biased_lock_enter(struct biased_lock *lock, uint32_t thread) {
    if (LIKELY(biased_lock_enter_as_owner(lock, thread)))
        return &lock->owner_is_inside;
    biased_lock_enter_slowly(lock, thread);
    return &lock->taken;
}

INLINE void biased_lock_leave(_Atomic bool *flag) {
    /* Pairs with the next thread's acquire of the same flag. */
    atomic_store_explicit(flag, false, memory_order_release);
}

/* Enters the lock for a thread that comes rarely, and returns the owner. To resume is to leave the
 * lock and restore the bias. */
uint32_t biased_lock_suspend(struct biased_lock *lock);
void biased_lock_resume(struct biased_lock *lock, uint32_t owner);
