/* The group of a post or start, as ranks of the window. */
#pragma once

#include "util/sparse_array.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct members {
    int count;
    int repeated; /* the highest rank that is listed twice, which some libraries allow; or -1 */
    int *ranks;
    struct sparse_array bits; /* in words of 64 ranks; operations may race with a change */
};

INLINE bool members_contain(const struct members *members, int rank) {
    return sparse_get(&members->bits, (unsigned)rank / 64) >> ((unsigned)rank % 64) & 1;
}

/* Takes over `ranks`, which came from malloc, even when it fails for want of memory. */
bool members_assign(struct members *members, int *ranks, int count);

void members_destroy(struct members *members);

enum { CACHED_GROUPS = 4 };

/* The latest groups of a window, by their handles. All zeros is empty. For one thread at a time. */
struct group_cache {
    struct cached_group {
        uintptr_t group;
        uint64_t generation;
        struct members members;
    } entries[CACHED_GROUPS];
    unsigned next_victim;
};

void group_cache_destroy(struct group_cache *cache);

/* "{1, 3}", shortened to fit. Only the first `known` of `count` ranks are given. */
const char *ranks_text(const int *ranks, int known, int count, char *text, size_t size);
