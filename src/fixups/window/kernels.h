/* The arithmetic of accumulates. */
#pragma once

#include "state/types/elements.h"
#include "util/compiler.h"

#include <stddef.h>

enum { KERNEL_LINE = 64, MANY_BYTES = 2048 };

/* As memmove, for MANY_BYTES or more. */
void move_many_bytes(void *to, const void *from, size_t bytes);

/* into[i] = into[i] op from[i]. Neither need be aligned, and padding is left alone. */
typedef void kernel(void *into, const void *from, size_t count);

/* NULL where that is left to the library; and for replace and no-op, which are copies. */
INTERNAL kernel *const kernels[ELEMENTS][REDUCTIONS];
