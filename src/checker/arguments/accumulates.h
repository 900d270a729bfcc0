/* What the standard allows in an accumulate, a fetch-and-op and a compare-and-swap. */
#pragma once

#include "state/operands.h"
#include "state/window.h"

void check_op(const struct operands *operands);

void check_accumulated_types(const struct operands *operands);

/* `offset` is that of the first byte in the target's window. */
void check_alignment(const struct operands *operands, int64_t offset, const struct extent *extent);
