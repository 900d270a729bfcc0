#include "state/locks.h"

#include <stdlib.h>
#include <string.h>

static void init_slot(struct lock_slot *slot, int target) {
    slot->target = target;
    slot->capacity = 1;
    slot->holds = &slot->only_hold;
}

static void destroy_slot(struct lock_slot *slot) {
    if (slot->holds != &slot->only_hold)
        free(slot->holds);
}

void lock_table_init(struct lock_table *table, int targets) {
    *table = (struct lock_table){.targets = targets};
    init_slot(&table->all, ALL_TARGETS);
    table->all.listed = true; /* so that it never joins the list of targets */
}

static void destroy_page(uintptr_t address) {
    struct lock_slot *page = (void *)address;
    for (int i = 0; i < SLOTS_PER_PAGE; i++)
        destroy_slot(&page[i]);
    free(page);
}

void lock_table_destroy(struct lock_table *table) {
    sparse_destroy(&table->pages, destroy_page);
    destroy_slot(&table->all);
}

struct lock_slot *lock_slot_make(struct lock_table *table, int target) {
    struct lock_slot *slot = lock_slot_peek(table, target);
    if (slot)
        return slot;
    struct lock_slot *page = calloc(SLOTS_PER_PAGE, sizeof *page);
    if (!page)
        return NULL;
    for (int i = 0; i < SLOTS_PER_PAGE; i++)
        init_slot(&page[i], target - target % SLOTS_PER_PAGE + i);
    unsigned index = (unsigned)target / SLOTS_PER_PAGE;
    if (!sparse_set(&table->pages, index, (uintptr_t)page)) {
        free(page);
        return NULL;
    }
    if (index < NEAR_PAGES)
        atomic_store_explicit(&table->near_pages[index], page, memory_order_release);
    return &page[target % SLOTS_PER_PAGE];
}

/* An unlock cannot unlist its slot: it ends without the mutex. */
struct lock_slot *lock_table_in_use(struct lock_table *table) {
    for (struct lock_slot **link = &table->listed; *link;) {
        struct lock_slot *slot = *link;
        if (lock_slot_in_use(slot)) {
            link = &slot->next_listed;
        } else {
            slot->listed = false;
            *link = slot->next_listed;
        }
    }
    return table->listed;
}

bool lock_slot_make_room(struct lock_slot *slot) {
    if (load_relaxed(slot->hold_count) < slot->capacity)
        return true;
    struct hold *larger = malloc(sizeof *larger * slot->capacity * 4);
    if (!larger)
        return false;
    memcpy(larger, slot->holds, sizeof *larger * slot->capacity);
    destroy_slot(slot);
    slot->holds = larger;
    slot->capacity *= 4;
    return true;
}

static struct hold *hold_of(const struct lock_slot *slot, uint32_t thread) {
    for (uint32_t i = load_relaxed(slot->hold_count); i-- > 0;)
        if (slot->holds[i].site.thread == thread)
            return &slot->holds[i];
    return NULL;
}

struct hold lock_slot_release(struct lock_table *table, struct lock_slot *slot, uint32_t thread) {
    struct hold *end = slot->holds + load_relaxed(slot->hold_count);
    struct hold *hold = hold_of(slot, thread);
    if (!hold) {
        for (hold = slot->holds; hold < end; hold++)
            hold->owner_unsure = true;
        hold = slot->holds;
    }
    struct hold released = *hold;
    memmove(hold, hold + 1, (size_t)(end - hold - 1) * sizeof *hold);
    lock_slot_pop(table, slot);
    return released;
}

static void consider(const struct lock_slot *slot, uint32_t thread, struct overlap *found) {
    if (!slot || found->own || !lock_slot_in_use(slot))
        return;
    const struct hold *own = hold_of(slot, thread);
    /* Only an error handler can come back here from inside its own thread's unlock. */
    bool closing = lock_slot_phase(slot) == PHASE_CLOSING && slot->epoch.changing_thread == thread;
    if (own && !own->owner_unsure)
        *found = (struct overlap){own->site, slot->target, true};
    else if (closing || !found->site.address)
        *found = (struct overlap){slot->holds[0].site, slot->target, closing};
}

struct overlap lock_table_overlap(struct lock_table *table, int target, uint32_t thread) {
    struct overlap found = {0};
    /* A lock_all that only nested locks keep open is theirs now. */
    bool is_only_nested = table->all.epoch.has_carried_nested &&
                          !load_relaxed(table->all.hold_count) && load_relaxed(table->hold_count);
    if (!is_only_nested)
        consider(&table->all, thread, &found);
    if (target != ALL_TARGETS)
        consider(lock_slot_peek(table, target), thread, &found);
    else
        for (struct lock_slot *slot = lock_table_in_use(table); slot; slot = slot->next_listed)
            consider(slot, thread, &found);
    return found;
}

struct overlap lock_table_held(struct lock_table *table, int target) {
    _Atomic bool *entered = biased_lock_enter(&table->mutex, thread_id());
    struct overlap found = lock_table_overlap(table, target, thread_id());
    biased_lock_leave(entered);
    return found;
}

bool lock_table_record(struct lock_table *table, int target, struct callsite site,
                       struct overlap *held) {
    _Atomic bool *entered = biased_lock_enter(&table->mutex, site.thread);
    struct lock_slot *slot = lock_slot_make(table, target);
    bool recorded = slot && lock_slot_make_room(slot);
    if (recorded) {
        *held = lock_table_overlap(table, target, site.thread);
        lock_slot_add(table, slot, (struct hold){.site = site});
    }
    biased_lock_leave(entered);
    return recorded;
}

void lock_table_forget(struct lock_table *table, int target) {
    _Atomic bool *entered = biased_lock_enter(&table->mutex, thread_id());
    struct lock_slot *slot = lock_slot_peek(table, target);
    if (slot && load_relaxed(slot->hold_count))
        lock_slot_release(table, slot, thread_id());
    biased_lock_leave(entered);
}

/* Not GRANT_SEEN: a library may skip the targets that have nothing to flush. */
void lock_table_note_grants(struct lock_table *table) {
    if (load_relaxed(table->all.hold_count)) {
        lock_table_note_grant(table, 0, GRANT_PRESUMED);
        return;
    }
    _Atomic bool *entered = biased_lock_enter(&table->mutex, thread_id());
    for (struct lock_slot *slot = lock_table_in_use(table); slot; slot = slot->next_listed)
        lock_table_note_grant(table, slot->target, GRANT_PRESUMED);
    biased_lock_leave(entered);
}

struct callsite lock_table_site(struct lock_table *table, int target) {
    _Atomic bool *entered = biased_lock_enter(&table->mutex, thread_id());
    const struct lock_slot *slot = lock_slot_peek(table, target);
    struct callsite site = {0};
    if (slot && lock_slot_in_use(slot))
        site = lock_table_opener(table, slot);
    biased_lock_leave(entered);
    return site;
}
