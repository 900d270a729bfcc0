#include "checker/races/core/places.h"

#include "util/handle_map.h"

#include <stdlib.h>

struct place known_places[1 << PLACE_CACHE_BITS];

/* The sites that have been pushed out of the cache. */
static struct handle_map evicted;

static uintptr_t key_of(const void *address, unsigned call) {
    return hash_mix(call, (uintptr_t)address) | 1;
}

/* Without memory, the site is learnt again. */
static void evict(const struct place *place) {
    const uintptr_t key = key_of(place->address, place->code.call);
    struct place *kept = handle_map_find(&evicted, key);
    if (!kept && (kept = malloc(sizeof *kept)) && !handle_map_insert(&evicted, key, kept)) {
        free(kept);
        return;
    }
    if (kept)
        *kept = *place;
}

void place_learn(struct place *place, struct callsite site) {
    const uint64_t loads = modules_ever_loaded();
    if (place->address && place->loads == loads)
        evict(place);
    const struct place *kept = handle_map_find(&evicted, key_of(site.address, site.call));
    if (kept && kept->loads == loads) {
        *place = *kept;
        return;
    }
    struct portable_site portable = portable_site_of(site, 0);
    *place = (struct place){
        site.address, loads,
        .code = {portable.module, (uint32_t)portable.offset, portable.call, portable.is_python}};
}

struct portable_site record_site(const struct access_record *record) {
    return (struct portable_site){
        record->site.module, record->site.offset,    record->access_class.rank, record->thread,
        record->site.call,   record->site.is_python, "another-program"};
}
