#include "os/biased_lock.h"

#include "os/clock.h"
#include "util/spin.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

static long membarrier(int command) {
    return syscall(SYS_membarrier, command, 0, 0);
}

static bool bias_can_be_revoked(void) {
    static _Atomic long commands;
    if (!load_relaxed(commands))
        store_relaxed(commands, membarrier(MEMBARRIER_CMD_QUERY));
    return load_relaxed(commands) > 0 &&
           (load_relaxed(commands) & MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

static void fence_every_thread(void) {
    /* Registering can take milliseconds, so only a process that needs it pays. */
    if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0 &&
        membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0)
        return;
    /* A seccomp filter was installed since the query. No processor delays a store for this long. */
    struct timespec rest = timespec_of(50 * MILLISECOND);
    while (nanosleep(&rest, &rest) != 0)
        continue;
}

static void revoke_bias(struct biased_lock *lock) {
    atomic_store(&lock->owner, BIAS_REVOKED);
    fence_every_thread();
    for (unsigned spins = 0; atomic_load_explicit(&lock->owner_is_inside, memory_order_acquire);)
        spin_or_yield(&spins);
}

INLINE void take(struct biased_lock *lock) {
    for (unsigned spins = 0; atomic_exchange_explicit(&lock->taken, true, memory_order_acquire);)
        while (load_relaxed(lock->taken))
            spin_or_yield(&spins);
}

static COLD void decide_bias(struct biased_lock *lock, uint32_t thread) {
    uint32_t owner = load_relaxed(lock->owner);
    if (owner == BIAS_UNDECIDED)
        store_relaxed(lock->owner, bias_can_be_revoked() ? thread : BIAS_REVOKED);
    else if (owner != thread) /* The owner comes here while the bias is suspended. */
        revoke_bias(lock);
}

void biased_lock_enter_slowly(struct biased_lock *lock, uint32_t thread) {
    take(lock);
    if (UNLIKELY(load_relaxed(lock->owner) != BIAS_REVOKED))
        decide_bias(lock, thread);
}

uint32_t biased_lock_suspend(struct biased_lock *lock) {
    take(lock);
    uint32_t owner = load_relaxed(lock->owner);
    if (owner != BIAS_UNDECIDED && owner != BIAS_REVOKED)
        revoke_bias(lock);
    return owner;
}

void biased_lock_resume(struct biased_lock *lock, uint32_t owner) {
    /* Pairs with the owner's acquire in biased_lock_enter. */
    atomic_store_explicit(&lock->owner, owner, memory_order_release);
    biased_lock_leave(&lock->taken);
}
