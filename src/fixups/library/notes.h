/* Each workaround is told to the user in one note, when it is first needed. */
#pragma once

#include "report/symbols/callsite.h"

enum workaround {
    WORKAROUND_BASE,
    WORKAROUND_POLLING,
    WORKAROUND_POSTS,
    WORKAROUND_GETS,
    WORKAROUNDS
};

INTERNAL _Atomic bool noted_workarounds[WORKAROUNDS];

COLD void report_workaround(enum workaround workaround, struct callsite call);

INLINE void note_workaround(enum workaround workaround, struct callsite call) {
    if (UNLIKELY(!load_relaxed(noted_workarounds[workaround])))
        report_workaround(workaround, call);
}
