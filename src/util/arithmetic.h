/* Small arithmetic. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline size_t round_up(size_t bytes, size_t multiple) {
    return (bytes + multiple - 1) / multiple * multiple;
}

static inline uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

/* For qsort and bsearch, on ints that are not negative. */
static inline int compare_ranks(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}
