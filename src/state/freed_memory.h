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

/* So that the race detector does not report the buffer's contents too. */
void buffer_note_reported(uint64_t first);
bool buffer_was_reported(uint64_t first, uint64_t end);

/* Set to 0 once their operations have completed. */
INTERNAL _Atomic size_t reported_buffer_count;
