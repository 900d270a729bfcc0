/* Newer MPICH returns success from a call whose error handler has returned. A wrapper would then
 * record what did not happen, so the window calls are made to return the handler's code. */
#pragma once

#include "util/compiler.h"

#include <stdbool.h>

/* Before there is a handler that may return. Until then, calls do not pay for this. */
void keep_handled_errors(void);

/* For a handler: has `function` run as the library returns from the program's window call. False if
 * this thread is in none. */
bool run_after_call(void (*function)(void));

/* Such a handler leaves the code here. */
INTERNAL _Thread_local int error_was_handled;
