/* Whether an operation's counts, datatypes, op and local buffers are usable, and go together. */
#pragma once

#include "state/operands.h"
#include "state/window.h"

enum usability { OPERANDS_USABLE, OPERANDS_UNUSABLE, OPERANDS_DANGLING };

/* Checks what must hold even for MPI_PROC_NULL. All other checks need usable operands. */
enum usability check_each_operand(const struct operands *operands);

/* Returns false if a source is longer than its destination. */
bool check_datatypes(const struct operands *operands);

/* Returns false if a buffer is unusable. Without `asks_kernel`, only a null or negative pointer is
 * found. */
bool check_buffers(const struct operands *operands, bool asks_kernel);
