/* Whether an operation stays inside its target's window, for every flavour but the dynamic. */
#pragma once

#include "state/operands.h"
#include "state/window.h"

/* Returns whether the operation stays inside. `is_refused`: the window's implementation
 * refuses every operation that does not. */
bool check_bounds(const struct operands *operands, bool is_refused);
