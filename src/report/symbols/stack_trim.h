/* Reduces a stack trace to the program's own frames. */
#pragma once

#include "report/finding.h"

/* Drops the frames that are not the program's own, and all but the innermost of a function that
 * calls itself. Returns the new depth. */
size_t stack_trim(struct frame *stack, size_t depth);
