/* The memory that the last few windows have given back, for a crash report; and the last few
 * buffers that have been reported while their operations were pending. */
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

/* What the race detector is not to report of a pending buffer, since it has a finding already. */
enum reported { REPORTED_CONTENTS, REPORTED_ACCESSES_TOO };

void buffer_note_reported(uint64_t first, enum reported what);
bool buffer_was_reported(uint64_t first, uint64_t end, enum reported what);

/* Set to 0 once their operations have completed. */
INTERNAL _Atomic size_t reported_buffer_count;
