/* Telling whether a frame of this thread's stack is still there. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct return_slot {
    const uintptr_t *place;
    uintptr_t content;
};

/* False unless `memory` is in the frame of one of the callers. */
bool frame_holding(uintptr_t memory, struct return_slot *slot);

bool return_slot_is_intact(struct return_slot slot);
