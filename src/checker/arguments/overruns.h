/* Origin and result buffers that run past the end of the object in which they begin. */
#pragma once

#include "state/operation.h"
#include "state/window.h"

/* When the back end is loaded, at the `memory` level. Every operation is checked from then on. */
void overruns_install(void);

/* For the first operation from a place, whose buffers are accessible. */
void check_first_for_overruns(const struct window *window, struct callsite call,
                              const struct operation *operation);
