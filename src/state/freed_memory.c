#include "state/freed_memory.h"

enum { KEPT = 256 };

static struct freed_memory ring[KEPT];
static _Atomic size_t added;

void freed_memory_add(struct freed_memory memory) {
    ring[added++ % KEPT] = memory;
}

const struct freed_memory *freed_memory_holding(uint64_t address) {
    for (size_t age = 1; age <= KEPT; age++) {
        const struct freed_memory *memory = &ring[(added - age) % KEPT];
        if (memory->first <= address && address < memory->end)
            return memory;
    }
    return NULL;
}

static _Atomic uint64_t reported_buffers[KEPT]; /* twice the address, plus what is reported */
_Atomic size_t reported_buffer_count;

void buffer_note_reported(uint64_t first, enum reported what) {
    reported_buffers[reported_buffer_count++ % KEPT] = 2 * first + what;
}

bool buffer_was_reported(uint64_t first, uint64_t end, enum reported what) {
    for (size_t i = 0; i < KEPT && i < reported_buffer_count; i++)
        if (reported_buffers[i] / 2 - first < end - first && reported_buffers[i] % 2 >= what)
            return true;
    return false;
}
