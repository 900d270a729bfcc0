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

bool workaround_is_noted(enum workaround workaround);

void note_workaround(enum workaround workaround, struct callsite call);
