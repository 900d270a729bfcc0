/* Walks a stack of this process with libunwind. A walk cannot fault, whatever the stack holds: a
 * coroutine's may end in anything, and another thread's may change or go away. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct unwound {
    const void *address; /* a return address; after a signal, one past the instruction's start */
    const char *stack;   /* the frame's lowest address */
    uintptr_t saved_at;  /* where the return address was found, if it is one */
    bool is_interrupted;
};

/* Gets each frame in turn, outwards, on our own stack. Returns true to end the walk. */
typedef bool frame_visitor(const struct unwound *frame, void *context);

/* This thread's frames, from the one that `from` returns into. */
void unwind_here(const void *from, frame_visitor *visit, void *context);

/* From where a signal struck any thread. */
void unwind_signal(const void *signal_context, frame_visitor *visit, void *context);

/* From a return address of any thread, with the stack pointer and frame pointer that go with it. */
void unwind_at(const void *address, const void *stack, const void *frame, frame_visitor *visit,
               void *context);

/* How to get from a frame to its caller's, as the unwind table says for one return address. The CFA
 * (canonical frame address) is the stack pointer of the caller. */
struct frame_rule {
    enum __attribute__((packed)) cfa_base {
        HAS_NO_CALLER, /* or the table has a rule that does not fit here */
        CFA_FROM_STACK,
        CFA_FROM_FRAME,
        CFA_SAVED_IN_FRAME, /* where GCC has realigned the stack */
    } cfa_base;
    enum __attribute__((packed)) { FRAME_IS_KEPT, FRAME_AT_CFA, FRAME_AT_FRAME } frame_base;
    int32_t cfa_offset;
    int32_t frame_offset;  /* of the caller's frame pointer */
    int32_t return_offset; /* from the CFA */
};

struct frame_rule unwind_rule_at(const void *return_address);

/* Where the function begins that the address returns into; 0 if it has no unwind table. */
uintptr_t unwind_function_at(const void *return_address);

/* Allocates what walks need, while there is memory. The first walk does so otherwise. */
void unwinder_prepare(void);
