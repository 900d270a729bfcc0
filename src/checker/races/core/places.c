#include "checker/races/core/places.h"

#include "util/handle_map.h"

#include <stdlib.h>

struct place *place_cache[1 << PLACE_CACHE_BITS];

/* Without memory, sites take turns in one record. */
struct place *place_learn(struct callsite site) {
    static struct handle_map all;
    static struct place spare;
    const uintptr_t key = hash_mix(site.call, (uintptr_t)site.address) | 1;
    struct place *place = handle_map_find(&all, key);
    if (place_is_for(place, site))
        return place;
    if (!place && (!(place = malloc(sizeof *place)) || !handle_map_insert(&all, key, place))) {
        free(place);
        place = &spare;
    }
    const uint64_t loads = modules_ever_loaded();
    struct portable_site portable = portable_site_of(site, 0);
    *place = (struct place){
        site.address, loads,
        .code = {portable.module, (uint32_t)portable.offset, portable.call, portable.is_python}};
    return place;
}
