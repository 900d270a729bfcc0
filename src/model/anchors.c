#include "model/anchors.h"

bool anchors_add(struct anchors *anchors, uintptr_t memory, struct callsite given) {
    struct return_slot slot;
    if (!frame_holding(memory, &slot))
        return false;
    for (struct anchor *anchor = anchors->all; anchor < anchors->all + MOST_ANCHORS; anchor++) {
        uint32_t nobody = 0;
        if (atomic_compare_exchange_strong(&anchor->thread, &nobody, given.thread)) {
            anchor->memory = memory;
            anchor->slot = slot;
            anchor->given = given;
            break;
        }
    }
    return true;
}

static void clear(struct anchor *anchor) {
    anchor->memory = 0;
    anchor->thread = 0;
}

void anchors_remove(struct anchors *anchors, uintptr_t memory) {
    for (struct anchor *anchor = anchors->all; anchor < anchors->all + MOST_ANCHORS; anchor++) {
        if (memory && PEEK(anchor->memory) == memory)
            clear(anchor);
    }
}

bool anchors_take_lost(struct anchors *anchors, uintptr_t *memory, struct callsite *given) {
    for (struct anchor *anchor = anchors->all; anchor < anchors->all + MOST_ANCHORS; anchor++) {
        if (PEEK(anchor->thread) == thread_id() && !return_slot_is_intact(anchor->slot)) {
            *memory = anchor->memory;
            *given = anchor->given;
            clear(anchor);
            return true;
        }
    }
    return false;
}
