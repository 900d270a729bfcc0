/* Whether an operation's counts, datatypes and op go together. */
#pragma once

#include "state/operands.h"
#include "state/window.h"

enum usability { OPERANDS_USABLE, OPERANDS_UNUSABLE, OPERANDS_DANGLING };

/* What holds for any target. The other checks need its operands to be usable. */
enum usability check_each_operand(struct window *window, struct callsite call,
                                  const struct operands *operands);

/* Returns false if a source is longer than its destination. */
bool check_datatypes(struct window *window, struct callsite call, const struct operands *operands);

void note_complex_layout(struct window *window, struct callsite call);
