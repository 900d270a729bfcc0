#include "state/frame_guards.h"

#include "os/frames.h"
#include "report/coverage.h"
#include "util/uthash_config.h"

#include <stdlib.h>
#include <utlist.h>

/* A frame may hold thousands of regions, and is looked at once for all of them. */
struct window_frame {
    uint32_t thread; /* no other may read the slot */
    struct return_slot slot;
    struct frame_guard *regions;
    struct window_frame *prev, *next;
};

struct frame_guard {
    uintptr_t memory;
    struct callsite given;
    struct window_frame *frame;
    struct frame_guard *prev, *next;
    UT_hash_handle hh;
};

static struct window_frame *frame_of(struct frame_guards *frame_guards, struct return_slot slot,
                                     uint32_t thread) {
    for (struct window_frame *frame = frame_guards->frames; frame; frame = frame->next)
        if (frame->thread == thread && memcmp(&frame->slot, &slot, sizeof slot) == 0)
            return frame;
    struct window_frame *frame = malloc(sizeof *frame);
    if (frame) {
        *frame = (struct window_frame){thread, slot, .regions = NULL};
        DL_PREPEND(frame_guards->frames, frame);
    }
    return frame;
}

static bool add(struct frame_guards *frame_guards, struct frame_guard *frame_guard,
                struct return_slot slot) {
    HASH_ADD(hh, frame_guards->by_memory, memory, sizeof frame_guard->memory, frame_guard);
    if (!HASH_WAS_ADDED(frame_guard))
        return false;
    frame_guard->frame = frame_of(frame_guards, slot, frame_guard->given.thread);
    if (!frame_guard->frame) {
        HASH_DEL(frame_guards->by_memory, frame_guard);
        return false;
    }
    DL_APPEND(frame_guard->frame->regions, frame_guard);
    frame_guards->count++;
    return true;
}

bool frame_guards_add(struct frame_guards *frame_guards, uintptr_t memory, struct callsite given) {
    struct return_slot slot;
    if (!frame_holding(memory, &slot))
        return false;
    struct frame_guard *frame_guard = malloc(sizeof *frame_guard);
    if (frame_guard)
        *frame_guard = (struct frame_guard){memory, .given = given};
    pthread_mutex_lock(&frame_guards->mutex);
    bool is_added = frame_guard && add(frame_guards, frame_guard, slot);
    pthread_mutex_unlock(&frame_guards->mutex);
    if (!is_added) {
        free(frame_guard);
        coverage_gap("there was no memory to follow window memory on the stack");
    }
    return true;
}

static void drop(struct frame_guards *frame_guards, struct frame_guard *frame_guard) {
    struct window_frame *frame = frame_guard->frame;
    HASH_DEL(frame_guards->by_memory, frame_guard);
    DL_DELETE(frame->regions, frame_guard);
    free(frame_guard);
    frame_guards->count--;
    if (!frame->regions) {
        DL_DELETE(frame_guards->frames, frame);
        free(frame);
    }
}

void frame_guards_remove(struct frame_guards *frame_guards, uintptr_t memory) {
    if (!load_relaxed(frame_guards->count))
        return;
    struct frame_guard *frame_guard = NULL;
    pthread_mutex_lock(&frame_guards->mutex);
    HASH_FIND(hh, frame_guards->by_memory, &memory, sizeof memory, frame_guard);
    if (frame_guard)
        drop(frame_guards, frame_guard);
    pthread_mutex_unlock(&frame_guards->mutex);
}

void frame_guards_remove_all(struct frame_guards *frame_guards) {
    while (frame_guards->by_memory)
        drop(frame_guards, frame_guards->by_memory);
}

bool frame_guards_take_lost(struct frame_guards *frame_guards, uintptr_t *memory,
                            struct callsite *given) {
    if (!load_relaxed(frame_guards->count))
        return false;
    pthread_mutex_lock(&frame_guards->mutex);
    struct window_frame *frame = frame_guards->frames;
    while (frame && (frame->thread != thread_id() || return_slot_is_intact(frame->slot)))
        frame = frame->next;
    bool is_lost = frame;
    if (is_lost) {
        *memory = frame->regions->memory;
        *given = frame->regions->given;
        drop(frame_guards, frame->regions);
    }
    pthread_mutex_unlock(&frame_guards->mutex);
    return is_lost;
}
