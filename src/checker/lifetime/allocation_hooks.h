/* At the `memory` level, hooks the calls that allocate memory, and lists their blocks. C++ and
 * Fortran allocate through these too. */
#pragma once

#include "util/compiler.h"

#include <stdbool.h>
#include <stddef.h>

INTERNAL bool allocations_are_listed;

/* Only where every release of a block is seen too. Covers the objects that have come since. */
void follow_allocations(size_t (*usable_size)(void *block), const void *caller);

/* `block` may be NULL. Returns it. */
void *note_allocation(void *block, size_t size);
