/* The arithmetic of accumulates. */
#pragma once

#include "base/compiler.h"
#include "model/types/elements.h"

#include <stddef.h>

/* into[i] = into[i] op from[i]. Neither need be aligned, and padding is left alone. */
typedef void kernel(void *into, const void *from, size_t count);

/* NULL where that is left to the library; and for replace and no-op, which are copies. */
INTERNAL kernel *const kernels[ELEMENTS][REDUCTIONS];
