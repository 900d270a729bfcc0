/* Tells whether a buffer's content has changed. */
#pragma once

#include "model/races/deed.h"

/* Of a longer buffer, this much is sampled. */
enum { FULLY_SUMMED = 16 << 10 };

uint64_t checksum_of(struct stretch bytes);

/* Whether the sum of the two is that of their union. */
static inline bool checksums_add_up(struct stretch left, struct stretch right) {
    return left.end == right.first && right.end - left.first <= FULLY_SUMMED;
}
