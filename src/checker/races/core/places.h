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

INTERNAL struct place *place_cache[1 << PLACE_CACHE_BITS];

COLD struct place *place_learn(struct callsite site);

INLINE bool place_is_for(const struct place *place, struct callsite site) {
    return place && place->address == site.address && place->code.call == site.call &&
           place->loads == modules_ever_loaded();
}

INLINE struct place *place_of(struct callsite site) {
    struct place **cached = &place_cache[hash_slot((uintptr_t)site.address, PLACE_CACHE_BITS)];
    return LIKELY(place_is_for(*cached, site)) ? *cached : (*cached = place_learn(site));
}
