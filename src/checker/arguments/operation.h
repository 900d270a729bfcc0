/* All the rules on an operation's arguments. Operations that fast_path.h accepts skip them. */
#pragma once

#include "state/operation.h"
#include "state/window.h"

/* Returns the error class to refuse the operation with, or MPI_SUCCESS. `skips_fast_path` is for a
 * caller whose own fast path has refused the operation. */
int check_operation_arguments(struct window *window, struct callsite call,
                              const struct operation *operation, bool skips_fast_path);

/* Registers the return address, and is false once for each. Only the kernel can tell whether a
 * buffer is mapped, and that is too slow to ask for any but the first call from a place. */
bool caller_was_seen(enum call call, const void *address);
