/* An operation's local memory. */
#pragma once

#include "model/operands.h"
#include "model/window.h"

/* Without `asks_kernel`, only a null pointer is found. */
void check_buffers(struct window *window, struct callsite call, const struct operands *operands,
                   bool asks_kernel);
