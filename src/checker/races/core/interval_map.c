#include "checker/races/core/interval_map.h"

#include <stdlib.h>

static bool grow(struct interval_map *map) {
    const uint32_t room = map->room ? 2 * map->room : 16;
    void **values = realloc(map->values, room * sizeof *values);
    map->values = values ? values : map->values;
    const size_t size = sizeof *map->set + room * sizeof(struct interval);
    struct intervals *set = values ? aligned_alloc(_Alignof(struct intervals), size) : NULL;
    if (!set)
        return false;
    memset(set, 0, size);
    if (map->set)
        memcpy(set, map->set, sizeof *set + map->room * sizeof(struct interval));
    free(map->set);
    map->set = set;
    map->room = room;
    return true;
}

interval_id interval_map_add(struct interval_map *map, struct address_range bytes, void *value) {
    if ((!map->set || map->set->used + 1 >= map->room) && !grow(map))
        return 0;
    const interval_id id = intervals_add(map->set, bytes);
    map->values[id] = value;
    return id;
}
