/* Finds out whether a target has attached what an operation reaches. */
#pragma once

#include "state/operands.h"
#include "wrappers/wrappers.h"

/* For a target on this host, and one region. When it says no, call the other. */
bool is_attached_here(const struct guarded *window, int target, int64_t first, int64_t end);

/* Returns false if it has not. */
bool check_attached(struct guarded *window, struct callsite call, const struct operands *operands);
