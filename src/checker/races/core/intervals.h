/* An interval tree: a treap of ranges that may overlap, in which each node knows how far those
 * below it reach. It has no pointers, so processes can share it. */
#pragma once

#include "checker/races/core/access_record.h"

typedef uint32_t interval_id; /* 0 for none */

struct interval {
    struct address_range bytes;
    uint64_t reach;
    interval_id below[2];
};

/* All zeros is empty. The nodes come after it in memory; the first stands for none. */
struct intervals {
    interval_id root;
    interval_id spare;
    uint32_t used; /* the highest id so far */
    uint32_t count;
    _Alignas(32) struct interval nodes[];
};

/* Unless there is a spare one, the caller must have room for id `used + 1`. */
interval_id intervals_add(struct intervals *set, struct address_range bytes);

void intervals_remove(struct intervals *set, interval_id id);

/* The interval keeps its id. */
void intervals_change(struct intervals *set, interval_id id, struct address_range bytes);

/* What a search has found. It grows as needed, and is kept for the next. All zeros is empty. */
struct interval_list {
    interval_id *ids;
    size_t room;
};

size_t intervals_search(const struct intervals *set, struct address_range bytes,
                        const struct interval_list *found);
COLD size_t intervals_find_many(const struct intervals *set, struct address_range bytes,
                                struct interval_list *found, size_t count);

/* Lists the intervals that overlap `bytes`, in order, and returns how many it has listed. Those
 * that there is no memory for are a gap in the run's coverage. */
INLINE size_t intervals_find(const struct intervals *set, struct address_range bytes,
                             struct interval_list *found) {
    size_t count = intervals_search(set, bytes, found);
    return LIKELY(count <= found->room) ? count : intervals_find_many(set, bytes, found, count);
}

static inline bool interval_is_spare(const struct interval *node) {
    return node->bytes.end == 0;
}
