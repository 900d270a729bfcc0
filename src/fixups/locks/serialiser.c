#include "fixups/locks/serialiser.h"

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

static _Atomic bool *enter(struct serialiser *serialiser) {
    return biased_lock_enter(&serialiser->table->mutex, thread_id());
}

/* A waiter that has just become due is awake, and the lock would stand idle while it woke again. */
static bool spin_for_wakeup(const struct serialiser *serialiser, uint32_t wakeups_seen,
                            uint64_t until_ns) {
    while (load_relaxed(serialiser->wakeups) == wakeups_seen && now_ns() < until_ns)
        relax_processor();
    return load_relaxed(serialiser->wakeups) != wakeups_seen;
}

/* One futex serves the window; each waiter answers to one of its 32 bits. */
static void wake(struct serialiser *serialiser, uint32_t to_wake) {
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
    _Atomic bool *entered = enter(serialiser);
    for (struct waiter *waiter = serialiser->waiters; waiter; waiter = waiter->next) {
        if (waiter->listening && serialiser_possible(serialiser, waiter) != ADMIT_NOT_YET) {
            set_listening(serialiser, waiter, false);
            to_wake |= waiter->wake_bit;
        }
    }
    biased_lock_leave(entered);
    wake(serialiser, to_wake);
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

/* Needs the mutex, but leaves it while sleeping, so *entered changes. Returns ADMIT_NOT_YET only if
 * serialiser_blocking_nested_lock names a lock. Sets whom to wake once the mutex is left. */
static enum admission wait_for_admission(struct serialiser *serialiser, struct waiter *waiter,
                                         _Atomic bool **entered, uint32_t *to_wake) {
    LL_APPEND(serialiser->waiters, waiter);
    waiter->wake_bit = 1U << (serialiser->tickets++ % 32);
    enum admission admission = ADMIT_NOT_YET;
    while (admission == ADMIT_NOT_YET &&
           !serialiser_blocking_nested_lock(serialiser, waiter).site.address) {
        uint64_t now = waiter->now_ns;
        bool was_due = waiter->due;
        struct timespec until = timespec_of(now + plan_sleep(serialiser, waiter, now));
        uint32_t wakeups_seen = load_relaxed(serialiser->wakeups);
        activity_refine(serialiser_is_blocked(serialiser, waiter) ? IN_SERIALISER
                                                                  : IN_SERIALISER_BRIEFLY);
        biased_lock_leave(*entered);
        /* The holder may be waiting, outside MPI, for something that needs the library to run. */
        if (was_due)
            serialiser->library->progress(serialiser->context);
        if (waiter->due == was_due ||
            !spin_for_wakeup(serialiser, wakeups_seen, now_ns() + SPIN_TIME))
            syscall(SYS_futex, &serialiser->wakeups, FUTEX_WAIT_BITSET_PRIVATE, wakeups_seen,
                    &until, NULL, waiter->wake_bit);
        waiter->now_ns = now_ns();
        *entered = enter(serialiser);
        admission = serialiser_admit(serialiser, waiter);
    }
    activity_refine(waiter->request->exclusive ? IN_EXCLUSIVE_LOCK : IN_SHARED_LOCK);
    *to_wake = leave_queue(serialiser, waiter, admission);
    return admission;
}

static int first_error(int earlier, int later) {
    return earlier ? earlier : later;
}

/* Gives up one use of the slot's epoch, with the mutex on entry and without it on return. The use
 * counts until its flush is over, so that nobody closes the epoch under it. Returns true if that
 * use was the last: the epoch is then closing, and the caller must finish that. */
static bool leave_epoch(struct serialiser *serialiser, struct lock_slot *slot, int target,
                        _Atomic bool *entered, int *error) {
    if (slot->epoch.users > 1) {
        biased_lock_leave(entered);
        *error = first_error(*error, serialiser->library->flush(serialiser->context, target));
        entered = enter(serialiser);
    }
    bool last = --slot->epoch.users == 0;
    if (last)
        serialiser_begin_closing(slot, thread_id());
    biased_lock_leave(entered);
    return last;
}

static int unlock_library(struct serialiser *serialiser, struct lock_slot *slot) {
    return serialiser_closed(serialiser, slot,
                             serialiser->library->unlock(serialiser->context, slot->target));
}

/* Ends a spread lock_all's use of the first `count` targets. */
static int release_spread(struct serialiser *serialiser, int count) {
    int error = 0;
    for (int target = 0; target < count; target++) {
        struct lock_slot *slot = lock_slot_peek(serialiser->table, target);
        if (leave_epoch(serialiser, slot, target, enter(serialiser), &error))
            error = first_error(error, unlock_library(serialiser, slot));
    }
    return error;
}

int serialiser_unlock(struct serialiser *serialiser, int target) {
    struct lock_table *table = serialiser->table;
    _Atomic bool *entered = enter(serialiser);
    struct lock_slot *slot = lock_slot_peek(table, target);
    /* A lock that has not returned cannot be what the caller means. */
    if (!slot || !load_relaxed(slot->hold_count) || lock_slot_phase(slot) == PHASE_OPENING) {
        biased_lock_leave(entered);
        return SERIALISER_NOT_HELD;
    }
    if (lock_slot_release(table, slot, thread_id()).is_nested)
        slot = &table->all;
    int error = 0;
    if (!leave_epoch(serialiser, slot, target, entered, &error))
        return error;
    if (slot->epoch.spread)
        return first_error(
            error, serialiser_closed(serialiser, slot, release_spread(serialiser, table->targets)));
    return first_error(error, unlock_library(serialiser, slot));
}

void serialiser_abandon(struct serialiser *serialiser, struct lock_slot *slot) {
    _Atomic bool *entered = enter(serialiser);
    lock_slot_pop(serialiser->table, slot);
    biased_lock_leave(entered);
    serialiser_set_phase(serialiser, slot, PHASE_CLOSED);
}

static bool make_every_slot(struct lock_table *table) {
    for (int target = 0; target < table->targets; target += SLOTS_PER_PAGE)
        if (!lock_slot_make(table, target))
            return false;
    return true;
}

/* All targets at once, so that this lock_all never holds some while it waits for others. */
static void claim_spread(struct lock_table *table, const struct lock_request *request) {
    table->all.epoch.spread = true;
    for (int target = 0; target < table->targets; target++) {
        struct lock_slot *slot = lock_slot_peek(table, target);
        if (lock_slot_phase(slot) == PHASE_CLOSED)
            serialiser_begin_opening(slot, request);
        else
            slot->epoch.users++;
        lock_slot_list(table, slot);
    }
}

/* The slots that are opening are ours: nobody else can move one that we use. */
static int open_spread(struct serialiser *serialiser, struct lock_request request) {
    int error = 0;
    for (request.target = 0; request.target < serialiser->table->targets; request.target++) {
        struct lock_slot *slot = lock_slot_peek(serialiser->table, request.target);
        bool ours = lock_slot_phase(slot) == PHASE_OPENING;
        if (!error) {
            error = ours ? serialiser->library->lock(serialiser->context, &request)
                         : serialiser->library->join(serialiser->context, request.target);
            if (error)
                release_spread(serialiser, request.target);
        }
        int ignored = 0;
        if (ours)
            serialiser_set_phase(serialiser, slot, error ? PHASE_CLOSED : PHASE_OPEN);
        else if (error &&
                 leave_epoch(serialiser, slot, request.target, enter(serialiser), &ignored))
            unlock_library(serialiser, slot);
    }
    return error;
}

static bool record_admission(struct serialiser *serialiser, const struct waiter *waiter,
                             enum admission admission, struct lock_request *request) {
    struct lock_table *table = serialiser->table;
    struct lock_slot *slot = waiter->slot;
    if (!lock_slot_make_room(slot) || (admission == ADMIT_SPREAD && !make_every_slot(table)))
        return false;
    request->nocheck &= !serialiser->drops_nocheck;
    if (admission == ADMIT_OPEN || admission == ADMIT_SPREAD)
        serialiser_begin_opening(slot, request);
    else
        (admission == ADMIT_NESTED ? &table->all : slot)->epoch.users++;
    if (admission == ADMIT_SPREAD)
        claim_spread(table, request);
    lock_slot_add(table, slot,
                  (struct hold){.site = request->site,
                                .since_ns = waiter->now_ns,
                                .is_nested = admission == ADMIT_NESTED});
    return true;
}

static int carry_out(struct serialiser *serialiser, struct lock_slot *slot,
                     enum admission admission, const struct lock_request *request) {
    if (admission == ADMIT_OPEN)
        return serialiser_opened(serialiser, slot,
                                 serialiser->library->lock(serialiser->context, request));
    if (admission == ADMIT_SPREAD)
        return serialiser_opened(serialiser, slot, open_spread(serialiser, *request));
    int error = serialiser->library->join(serialiser->context, request->target);
    if (error)
        serialiser_unlock(serialiser, request->target);
    return error;
}

static void announce_overlap(struct serialiser *serialiser, const struct waiter *waiter,
                             const struct overlap *held, enum serialiser_outcome outcome) {
    if (held->site.address)
        serialiser->overlap(serialiser->context, waiter->request, held, outcome);
}

/* The outcome of a request, as far as it is known before any waiting. */
static enum serialiser_outcome predict_outcome(struct serialiser *serialiser,
                                               const struct waiter *waiter, struct overlap *held) {
    *held = lock_table_overlap(serialiser->table, waiter->request->target,
                               waiter->request->site.thread);
    if (held->own)
        return SERIALISER_ALREADY_HELD;
    struct overlap nested_lock = serialiser_blocking_nested_lock(serialiser, waiter);
    if (nested_lock.site.address) {
        *held = nested_lock;
        return SERIALISER_BEHIND_NESTED_LOCK;
    }
    return !serialiser->may_wait && serialiser_possible(serialiser, waiter) == ADMIT_NOT_YET
               ? SERIALISER_CANNOT_WAIT
               : SERIALISER_ADMITTED;
}

/* With the mutex on entry, and without it on return. */
static int acquire(struct serialiser *serialiser, struct waiter *waiter, _Atomic bool *entered) {
    struct lock_request granted = *waiter->request;
    struct overlap nested_lock = {0};
    uint32_t to_wake = 0;
    waiter->arrived_ns = waiter->now_ns = now_ns();
    enum admission admission = serialiser_admit(serialiser, waiter);
    if (admission == ADMIT_NOT_YET && serialiser->may_wait)
        admission = wait_for_admission(serialiser, waiter, &entered, &to_wake);
    if (admission == ADMIT_NOT_YET)
        nested_lock = serialiser_blocking_nested_lock(serialiser, waiter);
    bool recorded =
        admission != ADMIT_NOT_YET && record_admission(serialiser, waiter, admission, &granted);
    biased_lock_leave(entered);
    wake(serialiser, to_wake);
    announce_overlap(serialiser, waiter, &nested_lock, SERIALISER_BEHIND_NESTED_LOCK);
    if (admission != ADMIT_OPEN) /* The epoch that it was about to join may have ended after all. */
        announce_overlap(serialiser, waiter, &waiter->unlocked_by, SERIALISER_ADMITTED_UNLOCKED);
    if (recorded)
        return carry_out(serialiser, waiter->slot, admission, &granted);
    if (admission != ADMIT_NOT_YET)
        return SERIALISER_NO_MEMORY;
    return serialiser->may_wait ? SERIALISER_BEHIND_NESTED_LOCK : SERIALISER_CANNOT_WAIT;
}

int serialiser_lock(struct serialiser *serialiser, const struct lock_request *request) {
    struct overlap held = {0};
    _Atomic bool *entered = enter(serialiser);
    struct waiter waiter = {.request = request,
                            .slot = lock_slot_make(serialiser->table, request->target)};
    enum serialiser_outcome outcome =
        waiter.slot ? predict_outcome(serialiser, &waiter, &held) : SERIALISER_NO_MEMORY;
    if (outcome == SERIALISER_ADMITTED && !held.site.address)
        return acquire(serialiser, &waiter, entered);
    biased_lock_leave(entered); /* A report takes too long to keep the mutex. */
    announce_overlap(serialiser, &waiter, &held, outcome);
    return outcome == SERIALISER_ADMITTED ? acquire(serialiser, &waiter, enter(serialiser))
                                          : outcome;
}
