/* Newer MPICH returns success from a call whose error handler has returned. A wrapper would then
 * record what did not happen, so the window calls are made to return the handler's code. */
#pragma once

#include "util/compiler.h"

/* Before there is a handler that may return. Until then, calls do not pay for this. */
void keep_handled_errors(void);

/* Such a handler leaves the code here. */
INTERNAL _Thread_local int error_was_handled;
