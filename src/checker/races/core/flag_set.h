/* A set of bytes that serve as flags, such as those of a window that this process has polled. It
 * grows within the rank's budget, and needs the race lock. */
#pragma once

#include "checker/races/core/access_record.h"

/* All zeros is empty. */
struct flag_set {
    struct flag_line *lines; /* open addressing: uthash would take twice the budget */
    size_t count;
    unsigned bits;
    bool has_all; /* there was no room, so any byte may be a flag */
    uint64_t generation;
    struct address_range latest; /* that was added, which a loop adds again and again */
};

INTERNAL uint64_t flag_set_generation;

/* Empties every set. For when all the job's accesses are complete, and so before what follows. */
void flag_sets_expire(void);

INLINE bool flag_set_has_just_added(const struct flag_set *set, struct address_range bytes) {
    return set->latest.first == bytes.first && set->latest.end == bytes.end &&
           set->generation == flag_set_generation;
}

bool flag_set_add_slowly(struct flag_set *set, struct address_range bytes);

/* False if there is no room. */
INLINE bool flag_set_add(struct flag_set *set, struct address_range bytes) {
    return flag_set_has_just_added(set, bytes) || flag_set_add_slowly(set, bytes);
}

/* Whether the first of `bytes` is a flag. `*end` becomes the first byte for which that differs. */
bool flag_set_find(const struct flag_set *set, struct address_range bytes, uint64_t *end);

static inline bool flag_set_overlaps(const struct flag_set *set, struct address_range bytes) {
    uint64_t end = 0;
    return (set->count || set->has_all) && (flag_set_has_just_added(set, bytes) ||
                                            flag_set_find(set, bytes, &end) || end < bytes.end);
}

void flag_set_release(struct flag_set *set);
