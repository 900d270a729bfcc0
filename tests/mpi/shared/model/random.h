/* One stream of random numbers, the same on every rank and machine for a seed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void seed_random(uint64_t seed);
/* Both ends are included. */
int between(int low, int high);
bool one_in(int cases);
void fill_randomly(unsigned char *bytes, size_t count);
