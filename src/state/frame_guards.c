#include "state/frame_guards.h"

#include "os/frames.h"
#include "report/coverage.h"
#include "util/uthash_config.h"

#include <stdlib.h>
#include <utlist.h>

/* A frame may hold thousands of regions, and is looked at once for all of them. */
struct anchored_frame {
    uint32_t thread; /* no other may read the slot */
    struct return_slot slot;
    struct anchor *regions;
    struct anchored_frame *prev, *next;
};

struct anchor {
    uintptr_t memory;
    struct callsite given;
    struct anchored_frame *frame;
    struct anchor *prev, *next;
    UT_hash_handle hh;
};

static struct anchored_frame *frame_of(struct anchors *anchors, struct return_slot slot,
                                       uint32_t thread) {
    for (struct anchored_frame *frame = anchors->frames; frame; frame = frame->next)
        if (frame->thread == thread && memcmp(&frame->slot, &slot, sizeof slot) == 0)
            return frame;
    struct anchored_frame *frame = malloc(sizeof *frame);
    if (frame) {
        *frame = (struct anchored_frame){thread, slot, .regions = NULL};
        DL_PREPEND(anchors->frames, frame);
    }
    return frame;
}

static bool add(struct anchors *anchors, struct anchor *anchor, struct return_slot slot) {
    HASH_ADD(hh, anchors->by_memory, memory, sizeof anchor->memory, anchor);
    if (!HASH_WAS_ADDED(anchor))
        return false;
    anchor->frame = frame_of(anchors, slot, anchor->given.thread);
    if (!anchor->frame) {
        HASH_DEL(anchors->by_memory, anchor);
        return false;
    }
    DL_APPEND(anchor->frame->regions, anchor);
    anchors->count++;
    return true;
}

bool anchors_add(struct anchors *anchors, uintptr_t memory, struct callsite given) {
    struct return_slot slot;
    if (!frame_holding(memory, &slot))
        return false;
    struct anchor *anchor = malloc(sizeof *anchor);
    if (anchor)
        *anchor = (struct anchor){memory, .given = given};
    pthread_mutex_lock(&anchors->mutex);
    bool is_added = anchor && add(anchors, anchor, slot);
    pthread_mutex_unlock(&anchors->mutex);
    if (!is_added) {
        free(anchor);
        coverage_gap("there was no memory to follow window memory on the stack");
    }
    return true;
}

static void drop(struct anchors *anchors, struct anchor *anchor) {
    struct anchored_frame *frame = anchor->frame;
    HASH_DEL(anchors->by_memory, anchor);
    DL_DELETE(frame->regions, anchor);
    free(anchor);
    anchors->count--;
    if (!frame->regions) {
        DL_DELETE(anchors->frames, frame);
        free(frame);
    }
}

void anchors_remove(struct anchors *anchors, uintptr_t memory) {
    if (!PEEK(anchors->count))
        return;
    struct anchor *anchor = NULL;
    pthread_mutex_lock(&anchors->mutex);
    HASH_FIND(hh, anchors->by_memory, &memory, sizeof memory, anchor);
    if (anchor)
        drop(anchors, anchor);
    pthread_mutex_unlock(&anchors->mutex);
}

void anchors_remove_all(struct anchors *anchors) {
    while (anchors->by_memory)
        drop(anchors, anchors->by_memory);
}

bool anchors_take_lost(struct anchors *anchors, uintptr_t *memory, struct callsite *given) {
    if (!PEEK(anchors->count))
        return false;
    pthread_mutex_lock(&anchors->mutex);
    struct anchored_frame *frame = anchors->frames;
    while (frame && (frame->thread != thread_id() || return_slot_is_intact(frame->slot)))
        frame = frame->next;
    bool is_lost = frame;
    if (is_lost) {
        *memory = frame->regions->memory;
        *given = frame->regions->given;
        drop(anchors, frame->regions);
    }
    pthread_mutex_unlock(&anchors->mutex);
    return is_lost;
}
