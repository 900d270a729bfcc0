#include "model/races/checksum.h"

/* Each word is weighted by its address. The weights are odd, so no change of one word is missed.
 * The memory may be a dead stack slot, which is the very fault to find. */
static __attribute__((no_sanitize("address", "thread"))) uint64_t sum(uint64_t at, uint64_t end) {
    typedef uint32_t __attribute__((aligned(1), may_alias)) any_word;
    const uint32_t step = 0x9e3779baU;
    uint32_t weight = (uint32_t)at * step | 1;
    uint64_t total = 0;
    const any_word *words = (const void *)at;
    size_t count = (end - at) / sizeof *words;
    for (size_t i = 0; i < count; i++, weight += (uint32_t)sizeof *words * step)
        total += (uint64_t)words[i] * weight;
    for (at += count * sizeof *words; at < end; at++, weight += step)
        total += (uint64_t)(*(const volatile uint8_t *)at) * weight;
    return total;
}

uint64_t checksum_of(struct stretch bytes) {
    enum { PIECE = 256, PIECES = FULLY_SUMMED / PIECE };
    uint64_t length = bytes.end - bytes.first;
    if (length <= FULLY_SUMMED)
        return sum(bytes.first, bytes.end);
    uint64_t total = sum(bytes.end - PIECE, bytes.end);
    for (uint64_t i = 0, at = bytes.first; i < PIECES; i++, at += length / PIECES)
        total += sum(at, at + PIECE);
    return total;
}
