#include "checker/races/core/checksum.h"

typedef uint32_t __attribute__((may_alias)) unit;

/* The memory may be a dead stack slot, which is the very fault to find. */
#define UNSANITISED __attribute__((no_sanitize("address", "thread")))

enum { UNIT = sizeof(unit) };
static const uint32_t step = 0x9e3779baU;

/* Odd, so that no change of one unit is missed. */
static uint32_t weight_at(uint64_t at) {
    return (uint32_t)(at - at % UNIT) * step | 1;
}

/* A byte's share of its unit's sum, so that sums add up wherever a buffer is cut. */
static UNSANITISED uint64_t share_of_byte(uint64_t at) {
    unit alone = 0;
    ((uint8_t *)&alone)[at % UNIT] = *(const volatile uint8_t *)at;
    return (uint64_t)alone * weight_at(at);
}

static VECTORISED UNSANITISED uint64_t sum_units(const unit *units, size_t count) {
    uint64_t total = 0;
    uint32_t weight = weight_at((uintptr_t)units);
    for (size_t i = 0; i < count; i++, weight += UNIT * step)
        total += (uint64_t)units[i] * weight;
    return total;
}

UNSANITISED uint64_t checksum_of(struct address_range bytes) {
    uint64_t at = bytes.first;
    const uint64_t end = bytes.end;
    if (at % UNIT == 0 && end - at == sizeof(unit[2])) { /* a double or a long, without the loops */
        const unit *pair = (const void *)at;
        return (uint64_t)pair[0] * weight_at(at) + (uint64_t)pair[1] * weight_at(at + UNIT);
    }
    uint64_t total = 0;
    for (; at % UNIT && at < end; at++)
        total += share_of_byte(at);
    size_t count = (end - at) / UNIT;
    total += sum_units((const void *)at, count);
    for (at += count * UNIT; at < end; at++)
        total += share_of_byte(at);
    return total;
}
