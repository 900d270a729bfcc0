/* Tells whether a buffer's content has changed. */
#pragma once

#include "checker/races/core/access_record.h"

/* The sums of adjacent ranges add up to that of their union. */
uint64_t checksum_of(struct address_range bytes);
