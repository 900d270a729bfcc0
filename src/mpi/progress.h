/* A program that polls a window may never get into the library's progress engine, which then serves
 * neither other ranks' operations nor the program's pending messages. So we enter it for them. */
#pragma once

#include "util/compiler.h"

PRELOADED_THREAD_LOCAL(int, calls_until_clock_read);

/* Returns 0, so that a wrapper can end in a jump to it. */
int progress_if_due(void);

/* For every call that a program may poll with. Returns 0. */
INLINE int progress_now_and_then(void) {
    return UNLIKELY(--calls_until_clock_read < 0) ? progress_if_due() : 0;
}
