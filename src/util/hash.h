/* Hash functions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Spreads a handle or an address over 2^bits slots with one multiplication. */
static inline size_t hash_slot(uint64_t key, unsigned bits) {
    return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - bits));
}

/* As hash_slot, for the hot path: the low half is enough for a handle or an address of code, and
 * spares a register. */
static inline size_t hash_low_half(uintptr_t key, unsigned bits) {
    return (uint32_t)key * UINT32_C(0x9e3779b1) >> (32 - bits);
}

/* Every input bit affects every output bit, so the results can be added up as a set's hash. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash + 1) * UINT64_C(0x9e3779b97f4a7c15) + value;
    hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 31;
}

static inline uint64_t hash_text(uint64_t hash, const char *text) {
    for (; text && *text; text++)
        hash = hash_mix(hash, (unsigned char)*text);
    return hash_mix(hash, 0);
}
