/* The program's blocks from MPI_Alloc_mem, and at the `memory` level those from malloc too. Any
 * thread may call these. A block is left out if there is no memory for it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct heap_block {
    uintptr_t first;
    uintptr_t end;                      /* of what was asked for */
    size_t (*usable_size)(void *block); /* its allocator's, or NULL for MPI_Alloc_mem */
    size_t usable;
};

/* Replaces any that it overlaps, whose release was not seen. */
void heap_blocks_add(struct heap_block block);

/* Returns the size of the block that began there, or 0. */
size_t heap_blocks_remove(uintptr_t first);

bool heap_block_holding(uintptr_t address, struct heap_block *found);

/* Code that has no hooks may have resized or replaced the block. UINTPTR_MAX if its end is not
 * known. */
uintptr_t heap_block_present_end(const struct heap_block *block);
