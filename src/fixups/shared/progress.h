/* A program that polls a shared window no longer enters the library, which then would serve neither
 * other hosts' operations nor the program's pending messages. So we enter it for the program. */
#pragma once

#include "base/compiler.h"

INTERNAL FAST_THREAD_LOCAL int calls_until_look;

/* Returns 0, so that a wrapper can end in a jump to it. */
int progress_if_due(void);

/* For every call that a program may poll with. Returns 0. */
INLINE int progress_now_and_then(void) {
    return UNLIKELY(--calls_until_look < 0) ? progress_if_due() : 0;
}
