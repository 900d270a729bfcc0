/* Window memory in stack frames. A frame is known to have ended once the word that held its return
 * address holds something else. */
#pragma once

#include "report/symbols/callsite.h"

#include <pthread.h>
#include <stdbool.h>

/* All zeros is an empty set. */
struct anchors {
    _Atomic size_t count;
    pthread_mutex_t mutex;
    struct anchor *by_memory;
    struct anchored_frame *frames;
};

/* Returns whether the memory is on this thread's stack. */
bool anchors_add(struct anchors *anchors, uintptr_t memory, struct callsite given);

void anchors_remove(struct anchors *anchors, uintptr_t memory);
void anchors_remove_all(struct anchors *anchors);

/* Takes out one of this thread's whose frame has ended. */
bool anchors_take_lost(struct anchors *anchors, uintptr_t *memory, struct callsite *given);
