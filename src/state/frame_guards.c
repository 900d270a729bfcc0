#include "state/frame_guards.h"

#include "os/unwinder.h"
#include "report/coverage.h"
#include "util/uthash_config.h"

#include <stdlib.h>
#include <utlist.h>

/* A word of a frame that holds its return address, and that address. */
struct return_slot {
    const uintptr_t *place;
    uintptr_t content;
};

static __attribute__((no_sanitize("address", "thread"))) uintptr_t read_word(const uintptr_t *at) {
    return *(const volatile uintptr_t *)at;
}

static bool return_slot_is_intact(struct return_slot slot) {
    return read_word(slot.place) == slot.content;
}

struct search {
    uintptr_t memory;
    uintptr_t bottom; /* of the frame before; 0 at the first */
    struct return_slot *slot;
    bool is_found;
};

/* A frame ends where its caller's begins. The step out of a signal handler may lead to another
 * stack. */
static bool look_below(const struct unwound *caller, void *context) {
    struct search *search = context;
    uintptr_t top = (uintptr_t)caller->stack;
    if (caller->is_interrupted)
        return true;
    if (search->memory >= top) {
        search->bottom = top;
        return false;
    }
    *search->slot =
        (struct return_slot){(const uintptr_t *)caller->saved_at, (uintptr_t)caller->address};
    search->is_found = search->bottom && caller->saved_at >= search->bottom &&
                       caller->saved_at < top && return_slot_is_intact(*search->slot);
    return true;
}

/* False unless `memory` is in the frame of one of the callers. On both processors a frame pointer
 * leads to the caller's. */
static NOINLINE bool frame_holding(uintptr_t memory, struct return_slot *slot) {
    struct search search = {.memory = memory, .slot = slot};
    const uintptr_t *frame = __builtin_frame_address(0);
    if (memory >= (uintptr_t)frame)
        unwind_at(__builtin_return_address(0), __builtin_dwarf_cfa(),
                  (const void *)read_word(frame), look_below, &search);
    return search.is_found;
}

/* A frame may hold thousands of regions, and is looked at once for all of them. */
struct window_frame {
    uint32_t thread; /* no other thread may read the slot */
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

static struct window_frame *frame_of(struct frame_guards *guards, struct return_slot slot,
                                     uint32_t thread) {
    for (struct window_frame *frame = guards->frames; frame; frame = frame->next)
        if (frame->thread == thread && memcmp(&frame->slot, &slot, sizeof slot) == 0)
            return frame;
    struct window_frame *frame = malloc(sizeof *frame);
    if (frame) {
        *frame = (struct window_frame){thread, slot, .regions = NULL};
        DL_PREPEND(guards->frames, frame);
    }
    return frame;
}

static bool add(struct frame_guards *guards, struct frame_guard *guard, struct return_slot slot) {
    HASH_ADD(hh, guards->by_memory, memory, sizeof guard->memory, guard);
    if (!HASH_WAS_ADDED(guard))
        return false;
    guard->frame = frame_of(guards, slot, guard->given.thread);
    if (!guard->frame) {
        HASH_DEL(guards->by_memory, guard);
        return false;
    }
    DL_APPEND(guard->frame->regions, guard);
    guards->count++;
    return true;
}

bool frame_guards_add(struct frame_guards *guards, uintptr_t memory, struct callsite given) {
    struct return_slot slot;
    if (!frame_holding(memory, &slot))
        return false;
    struct frame_guard *guard = malloc(sizeof *guard);
    if (guard)
        *guard = (struct frame_guard){memory, .given = given};
    pthread_mutex_lock(&guards->mutex);
    bool is_added = guard && add(guards, guard, slot);
    pthread_mutex_unlock(&guards->mutex);
    if (!is_added) {
        free(guard);
        coverage_gap("there was no memory to follow window memory on the stack");
    }
    return true;
}

static void drop(struct frame_guards *guards, struct frame_guard *guard) {
    struct window_frame *frame = guard->frame;
    HASH_DEL(guards->by_memory, guard);
    DL_DELETE(frame->regions, guard);
    free(guard);
    guards->count--;
    if (!frame->regions) {
        DL_DELETE(guards->frames, frame);
        free(frame);
    }
}

void frame_guards_remove(struct frame_guards *guards, uintptr_t memory) {
    if (!load_relaxed(guards->count))
        return;
    struct frame_guard *guard = NULL;
    pthread_mutex_lock(&guards->mutex);
    HASH_FIND(hh, guards->by_memory, &memory, sizeof memory, guard);
    if (guard)
        drop(guards, guard);
    pthread_mutex_unlock(&guards->mutex);
}

void frame_guards_remove_all(struct frame_guards *guards) {
    while (guards->by_memory)
        drop(guards, guards->by_memory);
}

bool frame_guards_take_lost(struct frame_guards *guards, uintptr_t *memory,
                            struct callsite *given) {
    if (!load_relaxed(guards->count))
        return false;
    pthread_mutex_lock(&guards->mutex);
    struct window_frame *frame = guards->frames;
    while (frame && (frame->thread != thread_id() || return_slot_is_intact(frame->slot)))
        frame = frame->next;
    bool is_lost = frame;
    if (is_lost) {
        *memory = frame->regions->memory;
        *given = frame->regions->given;
        drop(guards, frame->regions);
    }
    pthread_mutex_unlock(&guards->mutex);
    return is_lost;
}
