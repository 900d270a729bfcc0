#include "fixups/locks/queue.h"

#include "os/clock.h"
#include "state/activity.h"
#include "util/arithmetic.h"
#include "util/spin.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

/* How long the first in line may be overtaken. */
#define OVERTAKING_TIME MILLISECOND
#define SHORTEST_SLEEP (200 * MICROSECOND)
#define LONGEST_SLEEP MILLISECOND
#define SPIN_TIME (10 * MICROSECOND)
#define SLEEP_IN_LINE (50 * MILLISECOND)

/* One futex serves the window; each waiter answers to one of its 32 bits. */
static void futex_wait(struct serialiser *serialiser, uint32_t wakeups_seen, uint32_t bit,
                       uint64_t until_ns) {
    struct timespec until = timespec_of(until_ns);
    syscall(SYS_futex, &serialiser->wakeups, FUTEX_WAIT_BITSET_PRIVATE, wakeups_seen, &until, NULL,
            bit);
}

/* A waiter that has just become due is awake, and the lock would stand idle while it woke again. */
static bool spin_for_wakeup(const struct serialiser *serialiser, uint32_t wakeups_seen,
                            uint64_t until_ns) {
    while (load_relaxed(serialiser->wakeups) == wakeups_seen && now_ns() < until_ns)
        relax_processor();
    return load_relaxed(serialiser->wakeups) != wakeups_seen;
}

void serialiser_wake(struct serialiser *serialiser, uint32_t to_wake) {
    if (!to_wake)
        return;
    atomic_fetch_add_explicit(&serialiser->wakeups, 1, memory_order_relaxed);
    syscall(SYS_futex, &serialiser->wakeups, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL,
            to_wake);
}

static void set_listening(struct serialiser *serialiser, struct waiter *waiter, bool listening) {
    store_relaxed(serialiser->listeners,
                  load_relaxed(serialiser->listeners) + listening - waiter->listening);
    waiter->listening = listening;
}

void serialiser_notify(struct serialiser *serialiser) {
    uint32_t to_wake = 0;
    _Atomic bool *entered = biased_lock_enter(&serialiser->table->mutex, thread_id());
    for (struct waiter *waiter = serialiser->waiters; waiter; waiter = waiter->next) {
        if (waiter->listening && serialiser_possible(serialiser, waiter) != ADMIT_NOT_YET) {
            set_listening(serialiser, waiter, false);
            to_wake |= waiter->wake_bit;
        }
    }
    biased_lock_leave(entered);
    serialiser_wake(serialiser, to_wake);
}

/* The first in line asks for one wake-up. If it is overtaken even so, the lock is busy, and waking
 * it at every unlock would only slow the holder: it polls until it is due. */
static uint64_t plan_sleep(struct serialiser *serialiser, struct waiter *waiter, uint64_t now) {
    const struct waiter *first = serialiser->waiters;
    while (first->slot != waiter->slot)
        first = first->next;
    /* The first wakes the others, but an exclusive one does not look out for a chance to share. */
    if (first != waiter)
        return first->request->exclusive && !waiter->request->exclusive ? LONGEST_SLEEP
                                                                        : SLEEP_IN_LINE;
    if (!waiter->first_since_ns) {
        waiter->first_since_ns = now;
        set_listening(serialiser, waiter, true);
    }
    uint64_t waited = now - waiter->first_since_ns;
    if (waited >= OVERTAKING_TIME) {
        serialiser->due_waiters += !waiter->due;
        waiter->due = true;
        set_listening(serialiser, waiter, true);
    }
    return waiter->due ? LONGEST_SLEEP
                       : smaller(SHORTEST_SLEEP + 2 * waited, OVERTAKING_TIME - waited);
}

/* Returns who should look again: the next in line, and all who can share the same epoch. */
static uint32_t leave_queue(struct serialiser *serialiser, struct waiter *waiter,
                            enum admission admission) {
    set_listening(serialiser, waiter, false);
    serialiser->due_waiters -= waiter->due;
    LL_DELETE(serialiser->waiters, waiter);
    uint32_t to_wake = 0;
    for (const struct waiter *later = waiter->next; later; later = later->next)
        if (later->slot == waiter->slot &&
            (!to_wake || (admission != ADMIT_OPEN && !later->request->exclusive)))
            to_wake |= later->wake_bit;
    return to_wake;
}

enum admission serialiser_wait_for_admission(struct serialiser *serialiser, struct waiter *waiter,
                                             _Atomic bool **entered, uint32_t *to_wake) {
    LL_APPEND(serialiser->waiters, waiter);
    waiter->wake_bit = 1U << (serialiser->tickets++ % 32);
    enum admission admission = ADMIT_NOT_YET;
    while (admission == ADMIT_NOT_YET &&
           !serialiser_blocking_nested_lock(serialiser, waiter).site.address) {
        uint64_t now = waiter->now_ns;
        bool was_due = waiter->due;
        uint64_t until = now + plan_sleep(serialiser, waiter, now);
        uint32_t wakeups_seen = load_relaxed(serialiser->wakeups);
        activity_refine(serialiser_is_blocked(serialiser, waiter) ? IN_SERIALISER
                                                                  : IN_SERIALISER_BRIEFLY);
        biased_lock_leave(*entered);
        /* The holder may be waiting, outside MPI, for something that needs the library to run. */
        if (was_due)
            serialiser->library->progress(serialiser->context);
        if (waiter->due == was_due ||
            !spin_for_wakeup(serialiser, wakeups_seen, now_ns() + SPIN_TIME))
            futex_wait(serialiser, wakeups_seen, waiter->wake_bit, until);
        waiter->now_ns = now_ns();
        *entered = biased_lock_enter(&serialiser->table->mutex, waiter->request->site.thread);
        admission = serialiser_admit(serialiser, waiter);
    }
    activity_refine(waiter->request->exclusive ? IN_EXCLUSIVE_LOCK : IN_SHARED_LOCK);
    *to_wake |= leave_queue(serialiser, waiter, admission);
    return admission;
}
