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

static _Atomic uint64_t reported_buffers[KEPT];
_Atomic size_t reported_buffer_count;

void buffer_note_reported(uint64_t first) {
    reported_buffers[reported_buffer_count++ % KEPT] = first;
}

bool buffer_was_reported(uint64_t first, uint64_t end) {
    for (size_t i = 0; i < KEPT && i < reported_buffer_count; i++)
        if (reported_buffers[i] - first < end - first)
            return true;
    return false;
}
