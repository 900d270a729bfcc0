/* Whether an operation's counts, datatypes and op go together. */
#pragma once

#include "state/operands.h"
#include "state/window.h"

enum usability { OPERANDS_USABLE, OPERANDS_UNUSABLE, OPERANDS_DANGLING };

/* Checks what must hold even for MPI_PROC_NULL. All other checks need usable operands. */
enum usability check_each_operand(const struct operands *operands);

/* Returns false if a source is longer than its destination. */
bool check_datatypes(const struct operands *operands);

void note_complex_layout(const struct operands *operands);
