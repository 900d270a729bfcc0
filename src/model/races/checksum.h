/* Tells whether a buffer's content has changed. */
#pragma once

#include "model/races/deed.h"

/* The sums of adjacent stretches add up to that of their union. */
uint64_t checksum_of(struct stretch bytes);
