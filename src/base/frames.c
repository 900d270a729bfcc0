#include "base/frames.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>

static __attribute__((no_sanitize("address", "thread"))) uintptr_t read_word(const uintptr_t *at) {
    return *(const volatile uintptr_t *)at;
}

/* The cursor is at the frame's caller. */
static bool find_slot(unw_cursor_t *cursor, uintptr_t bottom, uintptr_t top,
                      struct return_slot *slot) {
    unw_word_t address = 0;
    unw_get_reg(cursor, UNW_REG_IP, &address);
    uintptr_t place = top - sizeof(uintptr_t);
#ifdef __aarch64__
    unw_save_loc_t saved = {0};
    if (unw_get_save_loc(cursor, UNW_AARCH64_X30, &saved) == 0 && saved.type == UNW_SLT_MEMORY)
        place = saved.u.addr;
#endif
    *slot = (struct return_slot){(const uintptr_t *)place, address};
    return place >= bottom && place < top && return_slot_is_intact(*slot);
}

bool frame_holding(uintptr_t memory, struct return_slot *slot) {
    enum { MOST_FRAMES = 256 };
    unw_context_t context;
    unw_cursor_t cursor;
    unw_word_t bottom = (uintptr_t)&context;
    if (memory < bottom || unw_getcontext(&context) != 0 || unw_init_local(&cursor, &context) != 0)
        return false;
    for (int frame = 0; frame < MOST_FRAMES; frame++) {
        /* The step out of a signal handler may lead to another stack. */
        unw_word_t top = 0;
        if (unw_is_signal_frame(&cursor) > 0 || unw_step(&cursor) <= 0 ||
            unw_get_reg(&cursor, UNW_REG_SP, &top) != 0)
            return false;
        if (memory < top)
            return find_slot(&cursor, bottom, top, slot);
        bottom = top;
    }
    return false;
}

bool return_slot_is_intact(struct return_slot slot) {
    return read_word(slot.place) == slot.content;
}
