/* Turns this process's addresses into frames. Not thread-safe, as libdw is not. */
#pragma once

#include "report/finding.h"

/* Notices libraries loaded since the last time. Strings handed out earlier may be gone. */
void symbols_refresh(void);

/* Describes the call that returns to `address`: one frame, then one for each function that it is
 * inlined into. Returns how many, at least one. */
size_t symbols_describe(const void *address, struct frame *frames, size_t capacity);
