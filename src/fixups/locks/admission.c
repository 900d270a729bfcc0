#include "fixups/locks/admission.h"

#include "os/clock.h"
#include "util/arithmetic.h"

/* Epochs shorter than this are quicker one after another than side by side. */
#define JOIN_DELAY (200 * MICROSECOND)
/* Before a join that gives weaker guarantees, and that no later epoch will need. */
#define LAST_RESORT_DELAY (500 * MILLISECOND)
#define NESTED_LOCK_TIMEOUT (5 * SECOND)
#define FIRST_BACK_OFF (250 * MICROSECOND)

/* When JOIN_DELAY was waited in vain, epochs are long or threads meet inside them, and the next
 * joins go ahead at once. Then the wait is tried again, since the holder may only have lost its
 * core. */
enum { FEWEST_EAGER_JOINS = 64, MOST_DOUBLINGS = 8 };

/* Newcomers back off from age 4L to 5L, for L = 0.25 ms, 0.5 ms, 1 ms and so on. Holders who do not
 * depend on the newcomers all leave in the first period that is longer than their epochs, so other
 * processes get their turn. Holders who do depend on them lose at most two fifths of the time. A
 * holder that is already older than the period is not waited for. */
bool serialiser_backs_off(uint64_t age, uint64_t oldest_hold) {
    uint64_t period = FIRST_BACK_OFF;
    while (age / 8 >= period)
        period *= 2;
    return age >= 4 * period && age < 5 * period && oldest_hold <= period;
}

static uint64_t since(uint64_t then, uint64_t now) {
    return now > then ? now - then : 0;
}

/* A hold from the fast path has no time, and is taken to be as old as the contention. */
static uint64_t oldest_hold(const struct lock_slot *slot, uint64_t age, uint64_t now) {
    if (!load_relaxed(slot->hold_count))
        return 0;
    return slot->holds[0].since_ns ? since(slot->holds[0].since_ns, now) : age;
}

static bool is_shareable(const struct lock_slot *slot) {
    return lock_slot_phase(slot) == PHASE_OPEN && !slot->epoch.exclusive;
}

static bool has_real_lock_all(const struct lock_table *table) {
    return lock_slot_phase(&table->all) != PHASE_CLOSED && !table->all.epoch.spread;
}

struct overlap serialiser_blocking_nested_lock(const struct serialiser *serialiser,
                                               const struct waiter *waiter) {
    struct lock_table *table = serialiser->table;
    struct overlap nested_lock = {0};
    if (!waiter->request->exclusive || !has_real_lock_all(table))
        return nested_lock;
    /* The waiter would rightly wait for a holder of its own target in any case. */
    bool gives_up = since(waiter->arrived_ns, waiter->now_ns) > NESTED_LOCK_TIMEOUT &&
                    !lock_table_covers(table, waiter->request->target);
    for (const struct lock_slot *slot = lock_table_in_use(table); slot; slot = slot->next_listed)
        for (const struct hold *hold = slot->holds;
             hold < slot->holds + load_relaxed(slot->hold_count); hold++)
            if (gives_up ||
                (hold->site.thread == waiter->request->site.thread && !hold->owner_unsure))
                nested_lock = (struct overlap){hold->site, slot->target, false};
    return nested_lock;
}

enum admission serialiser_possible(const struct serialiser *serialiser,
                                   const struct waiter *waiter) {
    struct lock_table *table = serialiser->table;
    bool exclusive = waiter->request->exclusive;
    if (waiter->slot != &table->all && has_real_lock_all(table))
        return !exclusive && is_shareable(&table->all) ? ADMIT_NESTED : ADMIT_NOT_YET;
    if (lock_slot_phase(waiter->slot) != PHASE_CLOSED)
        return !exclusive && is_shareable(waiter->slot) ? ADMIT_JOIN : ADMIT_NOT_YET;
    if (waiter->slot != &table->all)
        return ADMIT_OPEN;
    const struct lock_slot *in_use = lock_table_in_use(table);
    for (const struct lock_slot *slot = in_use; slot; slot = slot->next_listed)
        if (!is_shareable(slot))
            return ADMIT_NOT_YET;
    return in_use || serialiser->spreads_lock_all ? ADMIT_SPREAD : ADMIT_OPEN;
}

bool serialiser_is_blocked(const struct serialiser *serialiser, const struct waiter *waiter) {
    bool will_give_up = waiter->request->exclusive && has_real_lock_all(serialiser->table) &&
                        !lock_table_covers(serialiser->table, waiter->request->target);
    return !will_give_up && serialiser_possible(serialiser, waiter) == ADMIT_NOT_YET;
}

static bool may_share(struct serialiser *serialiser, struct waiter *waiter, struct lock_slot *slot,
                      uint64_t now) {
    if (slot->epoch.nocheck && !waiter->request->nocheck) {
        /* The library took no lock for this epoch, and the newcomer made no promise. */
        serialiser->drops_nocheck = true;
        if (serialiser->may_wait && since(waiter->arrived_ns, now) < LAST_RESORT_DELAY)
            return false;
        slot->epoch.nocheck = false;
        waiter->unlocked_by = (struct overlap){slot->holds[0].site, slot->target, false};
    }
    if (!slot->epoch.contended_ns)
        slot->epoch.contended_ns = now;
    uint64_t age = since(slot->epoch.contended_ns, now);
    if (serialiser->eager_joins > 0) {
        serialiser->eager_joins--;
    } else if (age < JOIN_DELAY || since(waiter->arrived_ns, now) < JOIN_DELAY) {
        return false;
    } else {
        serialiser->eager_joins = (unsigned)FEWEST_EAGER_JOINS << serialiser->failed_waits;
        serialiser->failed_waits += serialiser->failed_waits < MOST_DOUBLINGS;
    }
    /* A spread lock_all keeps each target's epoch open too. */
    return !serialiser_backs_off(
        age, larger(oldest_hold(slot, age, now), oldest_hold(&serialiser->table->all, age, now)));
}

static bool may_nest(struct serialiser *serialiser, struct waiter *waiter, uint64_t now) {
    struct lock_slot *all = &serialiser->table->all;
    /* A nested lock keeps every target locked, not just its own. */
    if (!all->epoch.has_carried_nested && since(waiter->arrived_ns, now) < LAST_RESORT_DELAY)
        return false;
    all->epoch.has_carried_nested = true;
    return may_share(serialiser, waiter, all, now);
}

static bool may_spread(struct serialiser *serialiser, struct waiter *waiter, uint64_t now) {
    for (struct lock_slot *slot = lock_table_in_use(serialiser->table); slot;
         slot = slot->next_listed)
        if (!may_share(serialiser, waiter, slot, now))
            return false;
    return true;
}

/* A lock_all needs every target at once, which locks that take turns might never allow. */
static bool should_make_way(struct serialiser *serialiser, const struct waiter *lock_all,
                            uint32_t thread, uint64_t now) {
    if (lock_table_overlap(serialiser->table, ALL_TARGETS, thread).own)
        return false;
    uint64_t age = since(lock_all->arrived_ns, now);
    uint64_t oldest = 0;
    for (struct lock_slot *slot = lock_table_in_use(serialiser->table); slot;
         slot = slot->next_listed)
        if (!is_shareable(slot))
            oldest = larger(oldest, oldest_hold(slot, age, now));
    return serialiser_backs_off(age, oldest);
}

/* A running thread may overtake sleeping ones until one is due: handing over at every unlock would
 * cost a context switch for each epoch. */
static bool must_let_others_first(struct serialiser *serialiser, const struct waiter *waiter,
                                  uint64_t now) {
    const struct lock_slot *all = &serialiser->table->all;
    for (const struct waiter *older = serialiser->waiters; older && older != waiter;
         older = older->next) {
        bool related = older->slot == waiter->slot || older->slot == all || waiter->slot == all;
        if (!related || (!waiter->wake_bit && !older->due))
            continue;
        enum admission possible = serialiser_possible(serialiser, older);
        if (possible == ADMIT_OPEN || possible == ADMIT_SPREAD)
            return true;
        if (older->slot == all && waiter->slot != all &&
            should_make_way(serialiser, older, waiter->request->site.thread, now))
            return true;
    }
    return false;
}

enum admission serialiser_admit(struct serialiser *serialiser, struct waiter *waiter) {
    uint64_t now = waiter->now_ns;
    enum admission possible = serialiser_possible(serialiser, waiter);
    bool allowed = false;
    switch (possible) {
    case ADMIT_NOT_YET:
        break;
    case ADMIT_OPEN:
        allowed = !must_let_others_first(serialiser, waiter, now);
        if (allowed && since(waiter->arrived_ns, now) >= JOIN_DELAY)
            serialiser->failed_waits = 0;
        break;
    case ADMIT_JOIN:
        allowed = may_share(serialiser, waiter, waiter->slot, now);
        break;
    case ADMIT_NESTED:
        serialiser->spreads_lock_all = true;
        allowed = may_nest(serialiser, waiter, now);
        break;
    case ADMIT_SPREAD:
        serialiser->spreads_lock_all = true;
        allowed =
            !must_let_others_first(serialiser, waiter, now) && may_spread(serialiser, waiter, now);
        break;
    }
    return allowed || !serialiser->may_wait ? possible : ADMIT_NOT_YET;
}
