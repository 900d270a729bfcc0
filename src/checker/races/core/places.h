/* The call sites of accesses, in the form that other ranks can name. Needs the race lock. */
#pragma once

#include "checker/races/core/access_record.h"
#include "os/modules.h"

enum { PLACE_CACHE_BITS = 12 };

struct place {
    const void *address;
    uint64_t loads; /* of objects, by then: after another, the address may be other code */
    struct site_code code;
    uint32_t flags_raised; /* how many flags the site has written */
};

INTERNAL struct place known_places[1 << PLACE_CACHE_BITS];

COLD void place_learn(struct place *place, struct callsite site);

INLINE struct place *place_of(struct callsite site) {
    struct place *place = &known_places[hash_slot((uintptr_t)site.address, PLACE_CACHE_BITS)];
    if (UNLIKELY(place->address != site.address || place->code.call != site.call ||
                 place->loads != modules_ever_loaded()))
        place_learn(place, site);
    return place;
}

struct portable_site record_site(const struct access_record *record);
