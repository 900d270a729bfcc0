/* An operation's local memory. */
#pragma once

#include "state/operands.h"
#include "state/window.h"

/* Returns false if one is not memory that the operation can use. Without `asks_kernel`, only a null
 * pointer is found. */
bool check_buffers(struct window *window, struct callsite call, const struct operands *operands,
                   bool asks_kernel);
