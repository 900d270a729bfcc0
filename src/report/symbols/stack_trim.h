/* Reduces a stack trace to the program's own frames. */
#pragma once

#include "report/finding.h"

/* Drops the frames at either end that are not the program's own. Returns the new depth. */
size_t stack_trim(struct frame *stack, size_t depth);
