#include "checker/races/core/known_sites.h"

#include "util/handle_map.h"

#include <stdlib.h>

struct known_site *known_site_cache[1 << KNOWN_SITE_BITS];

/* Without memory, sites take turns in one record. */
struct known_site *known_site_learn(struct callsite site) {
    static struct handle_map all;
    static struct known_site spare;
    const uintptr_t key = hash_mix(site.call, (uintptr_t)site.address) | 1;
    struct known_site *known = handle_map_find(&all, key);
    if (known_site_matches(known, site))
        return known;
    if (!known && (!(known = malloc(sizeof *known)) || !handle_map_insert(&all, key, known))) {
        free(known);
        known = &spare;
    }
    const uint64_t loads = modules_ever_loaded();
    struct portable_site portable = portable_site_of(site, 0);
    /* A site has an id in the stack table only as a stack. */
    const void *place = site_place(site.address);
    const uint32_t id =
        portable.stack || !place
            ? portable.stack
            : portable_site_of((struct callsite){.address = stack_of(&place, 1)}, 0).stack;
    *known = (struct known_site){site.address, loads, .id = id,
                                 .code = {portable.module, (uint32_t)portable.offset,
                                          portable.stack, portable.call, portable.is_python}};
    return known;
}
