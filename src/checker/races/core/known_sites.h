/* The call sites of accesses, in the form that other ranks can name. Needs the race lock. */
#pragma once

#include "checker/races/core/access_record.h"
#include "os/modules.h"

enum { KNOWN_SITE_BITS = 12 };

struct known_site {
    const void *address;
    uint64_t loads; /* of objects, by then: after another, the address may be other code */
    struct site_code code;
    uint32_t id;                 /* in stack_table.h, also for a site that is only a place */
    uint32_t operations_watched; /* of its first, by watchpoints */
    uint32_t flags_written;      /* how many flags the site has written */
};

INTERNAL struct known_site *known_site_cache[1 << KNOWN_SITE_BITS];

COLD struct known_site *known_site_learn(struct callsite site);

INLINE bool known_site_matches(const struct known_site *known, struct callsite site) {
    return known && known->address == site.address && known->code.call == site.call &&
           known->loads == modules_ever_loaded();
}

INLINE struct known_site *known_site_of(struct callsite site) {
    struct known_site **cached =
        &known_site_cache[hash_slot((uintptr_t)site.address, KNOWN_SITE_BITS)];
    return LIKELY(known_site_matches(*cached, site)) ? *cached : (*cached = known_site_learn(site));
}
