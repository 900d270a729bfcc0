/* Whether an operation stays inside its target's window, where that is not dynamic. */
#pragma once

#include "state/operands.h"
#include "state/window.h"

/* Returns false if it does not. */
bool check_bounds(struct window *window, struct callsite call, const struct operands *operands,
                  bool is_served);
