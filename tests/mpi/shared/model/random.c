#include "shared/model/random.h"

static uint64_t state;

void seed_random(uint64_t seed) {
    state = seed * 0x9e3779b97f4a7c15U;
}

/* Knuth's 64-bit congruential generator, of which only the high bits are good. */
static int next(void) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)(state >> 33);
}

int between(int low, int high) {
    return low + next() % (high - low + 1);
}

bool one_in(int cases) {
    return between(1, cases) == 1;
}

void fill_randomly(unsigned char *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        bytes[i] = (unsigned char)(next() >> 16);
}
