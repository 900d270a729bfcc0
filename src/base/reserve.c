#include "base/reserve.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Room for two of the widest clocks. Its pages are not touched until they are needed. */
enum { BLOCKS = 64, BLOCK_SIZE = 17 << 10 };

static _Alignas(max_align_t) char blocks[BLOCKS][BLOCK_SIZE];
static _Atomic bool is_taken[BLOCKS];

void *reserve_allocate(size_t size) {
    void *block = calloc(1, size);
    for (size_t i = 0; !block && size <= BLOCK_SIZE && i < BLOCKS; i++)
        if (!atomic_exchange(&is_taken[i], true))
            block = memset(blocks[i], 0, size);
    return block;
}

void reserve_free(void *block) {
    uintptr_t offset = (uintptr_t)block - (uintptr_t)blocks;
    if (offset < sizeof blocks)
        is_taken[offset / BLOCK_SIZE] = false;
    else
        free(block);
}
