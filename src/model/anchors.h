/* Window memory in stack frames. A frame is known to have ended once the word that held its return
 * address holds something else. */
#pragma once

#include "base/frames.h"
#include "report/callsite.h"

#include <stdbool.h>

enum { MOST_ANCHORS = 8 };

struct anchor {
    _Atomic uint32_t thread; /* 0 if it is free. Only that thread reads the rest. */
    _Atomic uintptr_t memory;
    struct return_slot slot;
    struct callsite given;
};

struct anchors {
    struct anchor all[MOST_ANCHORS];
};

/* Returns whether the memory is on this thread's stack. */
bool anchors_add(struct anchors *anchors, uintptr_t memory, struct callsite given);

void anchors_remove(struct anchors *anchors, uintptr_t memory);

/* Takes out one of this thread's whose frame has ended. */
bool anchors_take_lost(struct anchors *anchors, uintptr_t *memory, struct callsite *given);
