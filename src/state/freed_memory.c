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
