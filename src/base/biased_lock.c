#include "base/biased_lock.h"

#include "base/clock.h"
#include "base/spin.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

static long membarrier(int command) {
    return syscall(SYS_membarrier, command, 0, 0);
}

static bool bias_can_be_revoked(void) {
    static _Atomic long commands;
    if (!PEEK(commands))
        POKE(commands, membarrier(MEMBARRIER_CMD_QUERY));
    return PEEK(commands) > 0 && (PEEK(commands) & MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

static void fence_every_thread(void) {
    /* Registering can take milliseconds, so only a process that needs it pays. */
    if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) == 0 &&
        membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) == 0)
        return;
    /* A filter installed since the query. No processor holds a store back for this long. */
    struct timespec rest = timespec_of(50 * MILLISECOND);
    while (nanosleep(&rest, &rest) != 0)
        continue;
}

static COLD void decide_favourite(struct biased_lock *lock, uint32_t thread) {
    if (PEEK(lock->favourite) == FAVOURITE_UNDECIDED) {
        POKE(lock->favourite, bias_can_be_revoked() ? thread : FAVOURITE_NOBODY);
        return;
    }
    atomic_store(&lock->favourite, FAVOURITE_NOBODY);
    fence_every_thread();
    for (unsigned spins = 0; atomic_load_explicit(&lock->favourite_inside, memory_order_acquire);)
        spin_or_yield(&spins);
}

void biased_lock_enter_slowly(struct biased_lock *lock, uint32_t thread) {
    for (unsigned spins = 0; atomic_exchange_explicit(&lock->taken, true, memory_order_acquire);)
        while (PEEK(lock->taken))
            spin_or_yield(&spins);
    if (UNLIKELY(PEEK(lock->favourite) != FAVOURITE_NOBODY))
        decide_favourite(lock, thread);
}
