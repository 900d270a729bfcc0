/* The memory that the last few windows have given back, for a crash report. */
#pragma once

#include "report/symbols/callsite.h"

struct freed_memory {
    uint64_t first;
    uint64_t end;
    struct callsite created;
    struct callsite freed;
};

void freed_memory_add(struct freed_memory memory);

/* The latest that held the address, or NULL. Takes no lock, so another thread may be changing it.
 */
const struct freed_memory *freed_memory_holding(uint64_t address);
