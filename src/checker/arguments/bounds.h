/* Whether an operation stays inside its target's window, and an atomic one is aligned there. */
#pragma once

#include "state/operands.h"
#include "state/window.h"

/* Not for a dynamic window. Returns whether the operation stays inside. `is_refused`: the window's
 * implementation refuses every operation that does not. */
bool check_bounds(const struct operands *operands, bool is_refused);

/* For every flavour. `offset` is that of the first byte in the target's window. */
void check_alignment(const struct operands *operands, int64_t offset, const struct extent *extent);
