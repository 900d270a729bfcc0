/* A set of ranks, and its description in words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Sorted and distinct. All zeroes is the empty set. */
struct rank_set {
    int *ranks;
    size_t count;
    size_t capacity;
};

/* Quickest in rising order. */
void rank_set_add(struct rank_set *set, int rank);

bool rank_set_has(const struct rank_set *set, int rank);

/* "rank 3" or "ranks 0-2, 5", cut short if long. The caller frees it. */
char *rank_set_describe(const struct rank_set *set);

/* As rank_set_describe, for the ranks below `size` that are not in the set; NULL if there are none.
 */
char *rank_set_describe_missing(const struct rank_set *set, int size);

void rank_set_free(struct rank_set *set);
