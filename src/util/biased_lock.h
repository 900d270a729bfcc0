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
    _Atomic uint32_t favourite; /* a thread id, or one of the two below */
    _Atomic bool favourite_inside;
    _Atomic bool taken;
};

#define FAVOURITE_UNDECIDED 0U
#define FAVOURITE_NOBODY UINT32_MAX

void biased_lock_enter_slowly(struct biased_lock *lock, uint32_t thread);

/* Returns the flag to pass to biased_lock_leave. */
INLINE _Atomic bool *biased_lock_enter(struct biased_lock *lock, uint32_t thread) {
    if (LIKELY(load_relaxed(lock->favourite) == thread)) {
        store_relaxed(lock->favourite_inside, true);
        /* A revoker's membarrier makes this a full fence: it sees the flag, or we see it. */
        atomic_signal_fence(memory_order_seq_cst);
        if (LIKELY(atomic_load_explicit(&lock->favourite, memory_order_acquire) == thread))
            return &lock->favourite_inside;
        atomic_store_explicit(&lock->favourite_inside, false, memory_order_release);
    }
    biased_lock_enter_slowly(lock, thread);
    return &lock->taken;
}

INLINE void biased_lock_leave(_Atomic bool *flag) {
    /* Pairs with the next thread's acquire of the same flag. */
    atomic_store_explicit(flag, false, memory_order_release);
}

/* For a thread that comes rarely, after which the bias is restored. Returns the owner. */
uint32_t biased_lock_borrow(struct biased_lock *lock);
void biased_lock_give_back(struct biased_lock *lock, uint32_t favourite);
