/* Where in the program a call was made, found without unwinding once a place has been seen. */
#pragma once

#include "base/calls.h"
#include "base/compiler.h"
#include "base/hash.h"
#include "base/thread.h"

#include <stdatomic.h>

struct callsite {
    const void *address; /* a return address in the program, or a Python place; NULL for no site */
    uint32_t thread;
    enum call call;
};

/* What is known of a return address. Bindings, other tools and rmaguard itself are "plumbing". */
struct known_frame {
    _Atomic(const void *) address;
    _Atomic uint32_t size;      /* of a plumbing frame, or one of those below */
    _Atomic uint32_t return_at; /* where in that frame the next return address is kept */
};

#define FRAME_OF_PROGRAM 0U
#define FRAME_OF_MPI4PY (UINT32_MAX - 1)
#define FRAME_SIZE_VARIES UINT32_MAX

enum { KNOWN_FRAME_BITS = 12, KNOWN_FRAME_PROBES = 16 };
INTERNAL struct known_frame known_frames[(1 << KNOWN_FRAME_BITS) + KNOWN_FRAME_PROBES];

const void *callsite_skip_plumbing(enum call call, const void *address, const char *stack);

INLINE struct callsite callsite_from(enum call call, const void *address, const char *stack) {
    struct known_frame *known = &known_frames[hash_slot((uintptr_t)address, KNOWN_FRAME_BITS)];
    /* Pairs with the release that fills the entry. */
    if (UNLIKELY(atomic_load_explicit(&known->address, memory_order_acquire) != address ||
                 PEEK(known->size) != FRAME_OF_PROGRAM))
        address = callsite_skip_plumbing(call, address, stack);
    return (struct callsite){.address = address, .thread = thread_id(), .call = call};
}

/* The program's call that led here. Quickest in the wrapper itself, or what it inlines. */
#define CALLSITE(call) callsite_from(call, __builtin_return_address(0), __builtin_dwarf_cfa())

void callsite_get_to_know(enum call call, const void *address);

/* For a site that is seldom needed: all that must be done while its thread runs. */
INLINE void callsite_meet(enum call call, const void *address) {
    if (UNLIKELY(PEEK(known_frames[hash_slot((uintptr_t)address, KNOWN_FRAME_BITS)].address) !=
                 address))
        callsite_get_to_know(call, address);
}

/* The rest, which any thread may do while the call lasts. `python_place` is the calling thread's.
 */
const void *callsite_skip_known_plumbing(const void *address, const char *stack,
                                         const void *python_place);

/* Whether it is a Python line, and the one that this thread is at. */
bool callsite_is_python_call(struct callsite site);

enum { MAX_STACK = 24 };

/* A load or store of the program's. */
struct access {
    const void *stack[MAX_STACK]; /* as return addresses, from the program's own frame outwards */
    size_t depth;
    uint32_t thread;
};

/* `context` is a signal's, and may be another thread's. */
void access_from_signal(struct access *access, void *context, uint32_t thread);

/* The return addresses from `site`, which must be the call in progress, outwards. At least one. */
size_t callsite_stack(struct callsite site, const void **addresses, size_t capacity);

/* The callers of `site` in a thread that stands still. `stack` and `frame` are the canonical frame
 * address and the frame pointer of some function that it is in. Unsafe if the thread moves. */
size_t callsite_callers(const void *site, const char *stack, const void *frame,
                        const void **callers, size_t capacity);

/* The first frame outside the C library of a thread that is at `address`, or NULL. `stack` is a
 * copy of the top `size` bytes of its stack, with room for a large frame after it. */
const void *callsite_below_libc(const void *address, const void *stack, size_t size);
