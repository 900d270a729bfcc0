#include "fixups/locks/serialiser.h"

#include "fixups/locks/queue.h"
#include "os/clock.h"

static _Atomic bool *enter(struct gate *gate) {
    return biased_lock_enter(&gate->table->guard, thread_id());
}

static int first_error(int earlier, int later) {
    return earlier ? earlier : later;
}

/* Gives up one use of the slot's epoch, with the guard on entry and without it on return. The use
 * counts until its flush is over, so that nobody closes the epoch under it. Returns true if it was
 * the last: the epoch is then closing, and the caller must finish that. */
static bool leave_epoch(struct gate *gate, struct lock_slot *slot, int target, _Atomic bool *guard,
                        int *error) {
    if (slot->epoch.users > 1) {
        biased_lock_leave(guard);
        *error = first_error(*error, gate->library->flush(gate->context, target));
        guard = enter(gate);
    }
    bool last = --slot->epoch.users == 0;
    if (last)
        gate_begin_closing(slot, thread_id());
    biased_lock_leave(guard);
    return last;
}

static int unlock_library(struct gate *gate, struct lock_slot *slot) {
    return gate_closed(gate, slot, gate->library->unlock(gate->context, slot->target));
}

/* Ends a spread lock_all's use of the first `count` targets. */
static int gather_spread(struct gate *gate, int count) {
    int error = 0;
    for (int target = 0; target < count; target++) {
        struct lock_slot *slot = lock_slot_peek(gate->table, target);
        if (leave_epoch(gate, slot, target, enter(gate), &error))
            error = first_error(error, unlock_library(gate, slot));
    }
    return error;
}

int gate_unlock(struct gate *gate, int target) {
    struct lock_table *table = gate->table;
    _Atomic bool *guard = enter(gate);
    struct lock_slot *slot = lock_slot_peek(table, target);
    /* A lock that has not returned cannot be what the caller means. */
    if (!slot || !PEEK(slot->hold_count) || lock_slot_phase(slot) == PHASE_OPENING) {
        biased_lock_leave(guard);
        return GATE_NOT_HELD;
    }
    if (lock_slot_release(table, slot, thread_id()).riding)
        slot = &table->all;
    int error = 0;
    if (!leave_epoch(gate, slot, target, guard, &error))
        return error;
    if (slot->epoch.spread)
        return first_error(error, gate_closed(gate, slot, gather_spread(gate, table->targets)));
    return first_error(error, unlock_library(gate, slot));
}

void gate_abandon(struct gate *gate, struct lock_slot *slot) {
    _Atomic bool *guard = enter(gate);
    lock_slot_pop(gate->table, slot);
    biased_lock_leave(guard);
    gate_settle(gate, slot, PHASE_CLOSED);
}

static bool make_every_slot(struct lock_table *table) {
    for (int target = 0; target < table->targets; target += SLOTS_PER_PAGE)
        if (!lock_slot_make(table, target))
            return false;
    return true;
}

/* All targets at once, so that this lock_all never holds some while it waits at the gate. */
static void claim_spread(struct lock_table *table, const struct lock_request *request) {
    table->all.epoch.spread = true;
    for (int target = 0; target < table->targets; target++) {
        struct lock_slot *slot = lock_slot_peek(table, target);
        if (lock_slot_phase(slot) == PHASE_CLOSED)
            gate_begin_opening(slot, request);
        else
            slot->epoch.users++;
        lock_slot_list(table, slot);
    }
}

/* The slots that are opening are ours: nobody else can move one that we use. */
static int open_spread(struct gate *gate, struct lock_request request) {
    int error = 0;
    for (request.target = 0; request.target < gate->table->targets; request.target++) {
        struct lock_slot *slot = lock_slot_peek(gate->table, request.target);
        bool ours = lock_slot_phase(slot) == PHASE_OPENING;
        if (!error) {
            error = ours ? gate->library->lock(gate->context, &request)
                         : gate->library->join(gate->context, request.target);
            if (error)
                gather_spread(gate, request.target);
        }
        int ignored = 0;
        if (ours)
            gate_settle(gate, slot, error ? PHASE_CLOSED : PHASE_OPEN);
        else if (error && leave_epoch(gate, slot, request.target, enter(gate), &ignored))
            unlock_library(gate, slot);
    }
    return error;
}

static bool record_admission(struct gate *gate, const struct waiter *waiter,
                             enum admission admission, struct lock_request *request) {
    struct lock_table *table = gate->table;
    struct lock_slot *slot = waiter->slot;
    if (!lock_slot_make_room(slot) || (admission == ADMIT_SPREAD && !make_every_slot(table)))
        return false;
    request->nocheck &= !gate->drops_nocheck;
    if (admission == ADMIT_OPEN || admission == ADMIT_SPREAD)
        gate_begin_opening(slot, request);
    else
        (admission == ADMIT_RIDE ? &table->all : slot)->epoch.users++;
    if (admission == ADMIT_SPREAD)
        claim_spread(table, request);
    lock_slot_add(table, slot,
                  (struct hold){.site = request->site,
                                .since_ns = waiter->now_ns,
                                .riding = admission == ADMIT_RIDE});
    return true;
}

static int carry_out(struct gate *gate, struct lock_slot *slot, enum admission admission,
                     const struct lock_request *request) {
    if (admission == ADMIT_OPEN)
        return gate_opened(gate, slot, gate->library->lock(gate->context, request));
    if (admission == ADMIT_SPREAD)
        return gate_opened(gate, slot, open_spread(gate, *request));
    int error = gate->library->join(gate->context, request->target);
    if (error)
        gate_unlock(gate, request->target);
    return error;
}

static void tell(struct gate *gate, const struct waiter *waiter, const struct overlap *held,
                 enum gate_outcome outcome) {
    if (held->site.address)
        gate->overlap(gate->context, waiter->request, held, outcome);
}

/* What can be said before any waiting. */
static enum gate_outcome foresee(struct gate *gate, const struct waiter *waiter,
                                 struct overlap *held) {
    *held = lock_table_overlap(gate->table, waiter->request->target, waiter->request->site.thread);
    if (held->own)
        return GATE_ALREADY_HELD;
    struct overlap rider = gate_stranding_rider(gate, waiter);
    if (rider.site.address) {
        *held = rider;
        return GATE_BEHIND_RIDER;
    }
    return !gate->may_wait && gate_possible(gate, waiter) == ADMIT_NOT_YET ? GATE_CANNOT_WAIT
                                                                           : GATE_ADMITTED;
}

/* With the guard on entry, and without it on return. */
static int pass(struct gate *gate, struct waiter *waiter, _Atomic bool *guard) {
    struct lock_request granted = *waiter->request;
    struct overlap rider = {0};
    uint32_t to_wake = 0;
    waiter->arrived_ns = waiter->now_ns = now_ns();
    enum admission admission = gate_admit(gate, waiter);
    if (admission == ADMIT_NOT_YET && gate->may_wait)
        admission = gate_wait_for_admission(gate, waiter, &guard, &to_wake);
    if (admission == ADMIT_NOT_YET)
        rider = gate_stranding_rider(gate, waiter);
    bool recorded =
        admission != ADMIT_NOT_YET && record_admission(gate, waiter, admission, &granted);
    biased_lock_leave(guard);
    gate_wake(gate, to_wake);
    tell(gate, waiter, &rider, GATE_BEHIND_RIDER);
    if (admission != ADMIT_OPEN) /* The epoch that it was about to join may have ended after all. */
        tell(gate, waiter, &waiter->unlocked_by, GATE_ADMITTED_UNLOCKED);
    if (recorded)
        return carry_out(gate, waiter->slot, admission, &granted);
    if (admission != ADMIT_NOT_YET)
        return GATE_NO_MEMORY;
    return gate->may_wait ? GATE_BEHIND_RIDER : GATE_CANNOT_WAIT;
}

int gate_lock(struct gate *gate, const struct lock_request *request) {
    struct overlap held = {0};
    _Atomic bool *guard = enter(gate);
    struct waiter waiter = {.request = request,
                            .slot = lock_slot_make(gate->table, request->target)};
    enum gate_outcome outcome = waiter.slot ? foresee(gate, &waiter, &held) : GATE_NO_MEMORY;
    if (outcome == GATE_ADMITTED && !held.site.address)
        return pass(gate, &waiter, guard);
    biased_lock_leave(guard); /* A report takes too long to keep it. */
    tell(gate, &waiter, &held, outcome);
    return outcome == GATE_ADMITTED ? pass(gate, &waiter, enter(gate)) : outcome;
}
