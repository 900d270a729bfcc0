/* An interval tree of this process's own, which grows as needed and has a value for each range. */
#pragma once

#include "checker/races/core/intervals.h"

/* All zeros is empty. */
struct interval_map {
    struct intervals *set;
    void **values; /* by id */
    uint32_t room;
    struct interval_list found;
};

/* 0 if there is no memory. */
interval_id interval_map_add(struct interval_map *map, struct address_range bytes, void *value);

static inline void interval_map_remove(struct interval_map *map, interval_id id) {
    intervals_remove(map->set, id);
}

static inline struct address_range interval_map_bytes(const struct interval_map *map,
                                                      interval_id id) {
    return map->set->nodes[id].bytes;
}

/* Lists the ids of the ranges that overlap `bytes` in `found`, and returns how many. */
static inline size_t interval_map_find(struct interval_map *map, struct address_range bytes) {
    return map->set && map->set->count ? intervals_find(map->set, bytes, &map->found) : 0;
}
