/* What the standard allows in an accumulate, a fetch-and-op and a compare-and-swap. */
#pragma once

#include "state/operands.h"
#include "state/window.h"

void check_op(struct window *window, struct callsite call, const struct operands *operands);

void check_accumulated_types(struct window *window, struct callsite call,
                             const struct operands *operands);

/* `offset` is that of the first byte in the target's window. */
void check_alignment(struct window *window, struct callsite call, const struct operands *operands,
                     int64_t offset, const struct extent *extent);
