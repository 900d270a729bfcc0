/* Steps through this thread's frames by rules that are known already, in about 2 ns for each. As
 * with unwinder.h, a walk cannot fault: what lies outside the thread's stack is probed first. */
#pragma once

#include "os/read_memory.h"
#include "os/thread.h"
#include "os/unwinder.h"

enum { ADDRESS_BITS = 48 };

struct frame_cursor {
    const void *address; /* a return address */
    uintptr_t stack;     /* the stack pointer and frame pointer that go with it */
    uintptr_t frame;
    uintptr_t readable; /* A word can be read at up to `readable_size` bytes past this. */
    uintptr_t readable_size;
};

/* Sanitizers must not see this, since the word is another function's. */
#define STACK_WORD(address)                                                                        \
    __extension__({                                                                                \
        uintptr_t loaded;                                                                          \
        __asm__ volatile(LOAD_WORD : "=r"(loaded) : "r"(address));                                 \
        loaded;                                                                                    \
    })
#if defined(__x86_64__)
#define LOAD_WORD "mov (%1), %0"
#else
#define LOAD_WORD "ldr %0, [%1]"
#endif

/* Starts at a function's caller. The arguments are the function's return address, CFA and frame
 * pointer; on both processors that points to the caller's. */
INLINE struct frame_cursor cursor_at(const void *address, const void *cfa, const void *frame) {
    const struct stack_bounds bounds = thread_stack_bounds();
    const uintptr_t stack = (uintptr_t)cfa;
    const uintptr_t latest = stack - sizeof stack; /* which the function has written */
    const uintptr_t end = bounds.low < stack && stack < bounds.high
                              ? bounds.high
                              : (latest / SMALLEST_PAGE + 1) * SMALLEST_PAGE;
    return (struct frame_cursor){address, stack, STACK_WORD(frame), latest, end - stack + 1};
}

#define CURSOR_AT_CALLER                                                                           \
    cursor_at(__builtin_return_address(0), __builtin_dwarf_cfa(), __builtin_frame_address(0))

/* 0 if the word cannot be read. A coroutine's stack costs a system call for each further page. */
INLINE uintptr_t cursor_read(struct frame_cursor *cursor, uintptr_t address) {
    if (UNLIKELY(address - cursor->readable >= cursor->readable_size)) {
        if (address % sizeof address || !memory_is_readable(address, sizeof address))
            return 0;
        cursor->readable = address / SMALLEST_PAGE * SMALLEST_PAGE;
        cursor->readable_size = SMALLEST_PAGE - sizeof address + 1;
    }
    return STACK_WORD(address);
}

/* `rule` is that of the cursor's address. False if there is no caller. */
INLINE bool cursor_step(struct frame_cursor *cursor, const struct frame_rule *rule) {
    uintptr_t cfa = cursor->stack + (uintptr_t)rule->cfa_offset;
    if (rule->cfa_base != CFA_FROM_STACK) {
        if (UNLIKELY(rule->cfa_base == HAS_NO_CALLER))
            return false;
        cfa = cursor->frame + (uintptr_t)rule->cfa_offset;
        if (UNLIKELY(rule->cfa_base == CFA_SAVED_IN_FRAME))
            cfa = cursor_read(cursor, cfa);
    }
    if (rule->frame_base != FRAME_IS_KEPT)
        cursor->frame =
            cursor_read(cursor, (rule->frame_base == FRAME_AT_CFA ? cfa : cursor->frame) +
                                    (uintptr_t)rule->frame_offset);
    uintptr_t address = cursor_read(cursor, cfa + (uintptr_t)rule->return_offset);
#ifdef __aarch64__
    address &= ((uintptr_t)1 << ADDRESS_BITS) - 1; /* Pointer authentication signs it. */
#endif
    cursor->stack = cfa;
    cursor->address = (const void *)address;
    return true;
}
