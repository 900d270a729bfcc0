/* Whether an operation's local buffers are memory that it can use, and do not overlap. */
#pragma once

#include "state/operands.h"
#include "state/window.h"

/* Returns false if a buffer is unusable. Without `asks_kernel`, only a null or negative pointer is
 * found. */
bool check_buffers(const struct operands *operands, bool asks_kernel);
