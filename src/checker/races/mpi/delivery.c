#include "checker/races/mpi/delivery.h"

#include "checker/races/accesses/threadprivate.h"
#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/record_batches.h"
#include "common/unknown_calls.h"
#include "report/coverage.h"
#include "state/regions.h"

#include <stdlib.h>
#include <sys/mman.h>

static struct shadow *seats;
static struct shadow from_afar;
static struct shadow own_buffers;
static struct shadow own_accesses;

/* Any one shadow may need the whole budget, so each has that much address space. */
static bool make_private(struct shadow *shadow, conflict_rule *rule) {
    void *memory = mmap(NULL, budget_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED)
        *shadow = shadow_in(memory, budget_size, rule, own_budget);
    return memory != MAP_FAILED;
}

bool delivery_start(bool sees_memory) {
    seats = malloc((size_t)host.seats * sizeof *seats);
    if (!seats || !make_private(&own_buffers, conflict_in_buffers) ||
        (!host.is_whole_job && !make_private(&from_afar, conflict_in_window)) ||
        (sees_memory && !make_private(&own_accesses, conflict_with_buffer)))
        return false;
    from_afar.is_out_of_order = own_accesses.is_out_of_order = true;
    for (int seat = 0; seat < host.seats; seat++) {
        seats[seat] =
            shadow_in(commons_shadow(seat), budget_size, conflict_in_window, commons_budget(seat));
        seats[seat].is_shared = true;
    }
    return true;
}

void note_forgetting(const struct deed *deed) {
    if (races.has_forgotten)
        return;
    races.has_forgotten = true;
    coverage_gap("the search for races ran out of memory and forgot accesses: raise --race-memory");
    report_cap(deed, (int)(budget_size >> 20));
}

INLINE void add(const struct shadow *shadow, const struct race_window *window, int target,
                const struct arrival *arrival) {
    struct outcome outcome;
    shadow_add(shadow, arrival, &outcome);
    if (UNLIKELY(outcome.has_forgotten))
        note_forgetting(&arrival->deed);
    for (size_t i = 0; UNLIKELY(i < outcome.count); i++) {
        /* Calls that we do not see may order the ranks. The run is incomplete for that. */
        if (outcome.races[i].earlier.nature.rank != arrival->deed.nature.rank &&
            unknown_window_call())
            continue;
        struct race_scene scene = scene_at(window, target);
        report_race(&scene, &outcome.races[i], arrival);
    }
}

void deliver(struct race_window *window, const struct target *target,
             const struct arrival *arrival) {
    if (!window->spans_hosts) {
        add(&seats[target->seat], window, target->rank, arrival);
    } else if (target->rank == window->rank) {
        add(&from_afar, window, target->rank, arrival);
    } else if (!freight_add(target->world_rank, arrival)) {
        note_forgetting(&arrival->deed);
        strand_assume_order(own_strand());
    }
}

void deliver_from_afar(const struct arrival *arrival) {
    const struct race_window *window =
        handle_map_find(&race_windows_by_id, arrival->deed.nature.window);
    if (window)
        add(&from_afar, window, window->rank, arrival);
}

void deliver_to_own_memory(struct race_window *window, struct arrival *arrival) {
    struct region region;
    const struct race_window *owner =
        regions_find_any(arrival->bytes.first, arrival->bytes.end, &region)
            ? handle_map_find(&race_windows_by_id, region.window)
            : NULL;
    owner = owner ? owner : window;
    arrival->base = owner->bases[owner->rank];
    add(delivery_own_shadow(owner), owner, owner->rank, arrival);
}

void deliver_to_buffers(struct race_window *window, const struct arrival *arrival) {
    struct arrival by_steps = *arrival;
    by_steps.deed.knew = NULL;
    add(&own_buffers, window, window->rank, &by_steps);
}

bool delivery_has_buffers(void) {
    return own_buffers.set->count;
}

void delivery_forget_buffers(void) {
    shadow_clear(&own_buffers);
}

bool deliver_to_accesses(const struct arrival *arrival) {
    enum { BUDGET_PER_RUN = 128 };
    static size_t delivered;
    struct outcome outcome;
    shadow_add(&own_accesses, arrival, &outcome);
    if (outcome.has_forgotten)
        note_forgetting(&arrival->deed);
    if (watches_threads() && (++delivered > budget_size / BUDGET_PER_RUN ||
                              own_accesses.set->count > own_accesses.capacity / 32))
        watch_less_memory();
    for (const struct race *race = outcome.races; race < outcome.races + outcome.count; race++) {
        if (race_is_in_threadprivate(race, &arrival->deed))
            continue;
        const struct deed *buffer = is_by_program(&race->earlier) ? &arrival->deed : &race->earlier;
        const struct race_window *window =
            handle_map_find(&race_windows_by_id, buffer->nature.window);
        report_race(window ? &window->scene : &(struct race_scene){0}, race, arrival);
    }
    return outcome.count;
}

bool delivery_has_unordered_store(const struct strand *strand, struct stretch bytes) {
    return shadow_has_store_after(&own_accesses, bytes, strand->lane, strand->clock);
}

bool delivery_has_accesses(void) {
    return own_accesses.set->count;
}

void delivery_forget_accesses(struct stretch bytes) {
    if (delivery_has_accesses())
        shadow_erase(&own_accesses, bytes);
}

const struct shadow *delivery_own_shadow(const struct race_window *window) {
    return window->spans_hosts ? &from_afar : &seats[host.own_seat];
}

void delivery_forget_window(const struct race_window *window) {
    const struct shadow *shadow = delivery_own_shadow(window);
    shadow_erase(shadow, (struct stretch){window_address(window->id, 0).first,
                                          window_address(window->id, WINDOW_ADDRESSES).first});
    const struct stretch memory = window->memory;
    if (memory.first < memory.end && !regions_reach_into(memory.first, memory.end))
        shadow_erase(shadow, memory);
}

/* A settled store to a shared window may still lack the memory fence that makes it visible. */
void delivery_retire(void) {
    if (!visible_clock)
        shadow_retire(&seats[host.own_seat]);
    if (from_afar.head)
        shadow_retire(&from_afar);
    if (own_accesses.head)
        shadow_retire(&own_accesses);
}
