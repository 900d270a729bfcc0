#include "model/races/places.h"

struct place known_places[1 << PLACE_CACHE_BITS];

void place_learn(struct place *place, struct callsite site) {
    struct portable_site portable = portable_site_of(site, 0);
    *place = (struct place){site.address, .code = {portable.module, (uint32_t)portable.offset,
                                                   portable.call, portable.is_python}};
}

struct portable_site deed_site(const struct deed *deed) {
    return (struct portable_site){deed->site.module, deed->site.offset, deed->nature.rank,
                                  deed->thread,      deed->site.call,   deed->site.is_python,
                                  "another-program"};
}
