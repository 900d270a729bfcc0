#include "os/frames.h"

#include "os/unwinder.h"
#include "util/compiler.h"

static __attribute__((no_sanitize("address", "thread"))) uintptr_t read_word(const uintptr_t *at) {
    return *(const volatile uintptr_t *)at;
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

/* On both processors a frame pointer leads to the caller's. */
NOINLINE bool frame_holding(uintptr_t memory, struct return_slot *slot) {
    struct search search = {.memory = memory, .slot = slot};
    const uintptr_t *frame = __builtin_frame_address(0);
    if (memory >= (uintptr_t)frame)
        unwind_at(__builtin_return_address(0), __builtin_dwarf_cfa(),
                  (const void *)read_word(frame), look_below, &search);
    return search.is_found;
}

bool return_slot_is_intact(struct return_slot slot) {
    return read_word(slot.place) == slot.content;
}
