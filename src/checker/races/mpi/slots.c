#include "checker/races/mpi/slots.h"

#include "report/coverage.h"

/* Returns whether the slot has had this edition of the strand's clock already. */
INLINE bool was_told(struct strand *strand, uint64_t slot) {
    struct told *told = &strand->told[hash_slot(slot, TOLD_BITS)];
    if (told->slot == slot && told->edition == strand->edition)
        return true;
    *told = (struct told){slot, strand->edition};
    return false;
}

void slot_raise(struct strand *strand, struct race_window *window, const struct target *target,
                uint64_t key) {
    if (was_told(strand, hash_mix(window->id + (uint64_t)target->rank, key)))
        return;
    if (window->spans_hosts && far_bell) {
        clock_copy(strand->copy, strand->clock);
        races_leave();
        far_slots_raise(target->world_rank, key, strand->copy);
        strands_lock();
    } else if (!window->spans_hosts) {
        commons_raise(target->seat, key, strand->clock);
    }
}

void slot_read(struct strand *strand, struct race_window *window, const struct target *target,
               uint64_t key, tick *clock) {
    if (window->spans_hosts && far_bell) {
        races_leave();
        bool is_shared = far_slots_fetch(target->world_rank, key, strand->fetched);
        clock_join(clock, strand->fetched);
        strands_lock();
        strands.assumed += is_shared;
    } else if (!window->spans_hosts) {
        commons_read(target->seat, key, clock);
    } else {
        coverage_gap("races under locks are not looked for across hosts, since the library would "
                     "not make a window for that");
        strand_assume_order(strand);
        clock_join(clock, strand->clock);
    }
}

/* With other threads, the one that fetched may be still to come and flush. */
void hear_fetches(struct strand *strand, struct race_window *window, struct target *target) {
    if (!target->hears_stores)
        return;
    const unsigned key_count = target->key_count;
    uint64_t keys[KEYS_KEPT]; /* a copy, since a read across hosts lets go of the guard */
    memcpy(keys, target->keys, sizeof keys);
    if (strands.alive == 1 && !target->has_fetches) {
        target->key_count = 0;
        target->hears_stores = false;
    }
    tick *heard = blank_copy(strand);
    slot_read(strand, window, target, key_for(window, AFTER_STORES), heard);
    if (key_count > KEYS_KEPT)
        slot_read(strand, window, target, INBOX_KEY, heard);
    for (unsigned i = 0; i < key_count && key_count <= KEYS_KEPT; i++)
        slot_read(strand, window, target, keys[i], heard);
    strand_acquire(strand, heard);
}

void tell_of_stores(struct strand *strand, struct race_window *window) {
    const struct target *own = target_in(window, window->rank);
    strand->is_published = true;
    if (own)
        slot_raise(strand, window, own, key_for(window, AFTER_STORES));
}

void tell_host(struct strand *strand, const struct race_window *window) {
    if (!was_told(strand, key_for(window, AFTER_SYNC)))
        commons_raise(0, key_for(window, AFTER_SYNC), strand->clock);
}

void hear_host(struct strand *strand, uint64_t key) {
    tick *heard = blank_copy(strand);
    commons_read(0, key, heard);
    strands.assumed += strand_acquire(strand, heard);
}
