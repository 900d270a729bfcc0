/* Window memory in stack frames. A frame is known to have ended once the word that held its return
 * address holds something else. */
#pragma once

#include "report/symbols/callsite.h"

#include <pthread.h>
#include <stdbool.h>

/* All zeros is an empty set. */
struct frame_guards {
    _Atomic size_t count;
    pthread_mutex_t mutex;
    struct frame_guard *by_memory;
    struct window_frame *frames;
};

/* Returns whether the memory is on this thread's stack. */
bool frame_guards_add(struct frame_guards *guards, uintptr_t memory, struct callsite given);

void frame_guards_remove(struct frame_guards *guards, uintptr_t memory);
void frame_guards_remove_all(struct frame_guards *guards);

/* Removes and gives a region of this thread's whose frame has ended. False if there is none. */
bool frame_guards_take_lost(struct frame_guards *guards, uintptr_t *memory, struct callsite *given);
