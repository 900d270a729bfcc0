#include "wrappers/races/delivery.h"

#include "model/regions.h"
#include "peers/races/freight.h"
#include "wrappers/accesses/watching.h"

#include <stdlib.h>
#include <sys/mman.h>

static struct shadow *seats;
static struct shadow from_afar;
static struct shadow own_buffers;
static struct shadow own_accesses;

static bool make_private(struct shadow *shadow, size_t size, conflict_rule *rule) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED)
        *shadow = shadow_in(memory, size, rule);
    return memory != MAP_FAILED;
}

bool delivery_start(size_t shared, size_t own, size_t buffers) {
    seats = malloc((size_t)host.seats * sizeof *seats);
    if (!seats || !make_private(&from_afar, own, conflict_in_window) ||
        !make_private(&own_buffers, buffers, conflict_in_buffers))
        return false;
    from_afar.is_out_of_order = true;
    for (int seat = 0; seat < host.seats; seat++) {
        seats[seat] = shadow_in(commons_shadow(seat), shared, conflict_in_window);
        seats[seat].is_shared = true;
    }
    return true;
}

void note_forgetting(const struct deed *deed) {
    if (!races.has_forgotten)
        report_cap(deed, job.options.race_memory);
    races.has_forgotten = true;
}

INLINE void add(const struct shadow *shadow, const struct race_window *window, int target,
                const struct arrival *arrival) {
    struct outcome outcome;
    shadow_add(shadow, arrival, &outcome);
    if (UNLIKELY(outcome.has_forgotten))
        note_forgetting(&arrival->deed);
    for (size_t i = 0; UNLIKELY(i < outcome.count); i++) {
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

bool delivery_start_accesses(size_t size) {
    if (!make_private(&own_accesses, size, conflict_with_buffer))
        return false;
    own_accesses.is_out_of_order = true;
    return true;
}

bool deliver_to_accesses(const struct arrival *arrival) {
    enum { MOST_FOR_ALL_MEMORY = 1 << 20 };
    static size_t delivered;
    struct outcome outcome;
    shadow_add(&own_accesses, arrival, &outcome);
    if (outcome.has_forgotten)
        note_forgetting(&arrival->deed);
    if (watches_threads() &&
        (++delivered > MOST_FOR_ALL_MEMORY || own_accesses.set->count > own_accesses.capacity / 4))
        watch_less_memory();
    for (const struct race *race = outcome.races; race < outcome.races + outcome.count; race++) {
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
    shadow_erase(delivery_own_shadow(window),
                 (struct stretch){window_address(window->id, 0).first,
                                  window_address(window->id, WINDOW_ADDRESSES).first});
}
