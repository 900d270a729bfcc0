/* Where in the program a call was made, found without libunwind once a place has been seen. */
#pragma once

#include "common/calls.h"
#include "os/thread.h"
#include "report/symbols/call_stacks.h"
#include "report/symbols/code_modules.h"
#include "util/compiler.h"
#include "util/hash.h"

#include <stdatomic.h>

struct callsite {
    /* A return address in the program, perhaps with its module's number; a Python place; or a stack
     * that begins at either. NULL for no site. */
    const void *address;
    uint32_t thread;
    enum call call;
};

/* Direct-mapped caches in front of known_frames.h, which make the hot path one comparison: the
 * addresses that are their own sites and keep no stacks, those that are their own places, and those
 * that are registered, binding frames included. */
enum { SITE_CACHE_BITS = 12 };
INTERNAL _Atomic(const void *) program_sites[1 << SITE_CACHE_BITS];
INTERNAL _Atomic(const void *) program_places[1 << SITE_CACHE_BITS];
INTERNAL _Atomic(const void *) registered_sites[1 << SITE_CACHE_BITS];

/* Without `frame` it gives only the place, unless the call is Python's. */
const void *callsite_skip_binding_frames(enum call call, const void *address, const char *stack,
                                         const void *frame);

INLINE bool is_known_program_site(const void *address) {
    return load_relaxed(program_sites[hash_low_half((uintptr_t)address, SITE_CACHE_BITS)]) ==
           address;
}

INLINE bool is_known_program_place(const void *address) {
    return load_relaxed(program_places[hash_low_half((uintptr_t)address, SITE_CACHE_BITS)]) ==
           address;
}

const void *callsite_find_place(enum call call, const void *address, const char *stack);

/* As callsite_from, where the callers are of no use. */
INLINE struct callsite callsite_place_from(enum call call, const void *address, const char *stack) {
    if (UNLIKELY(!is_known_program_place(address)))
        address = callsite_find_place(call, address, stack);
    return (struct callsite){.address = address, .thread = thread_id(), .call = call};
}

INLINE struct callsite callsite_from(enum call call, const void *address, const char *stack,
                                     const void *frame) {
    if (UNLIKELY(!is_known_program_site(address)))
        address = callsite_skip_binding_frames(call, address, stack, frame);
    return (struct callsite){.address = address, .thread = thread_id(), .call = call};
}

/* The program's call that led here. Quickest in the wrapper itself, or what it inlines. */
#define CALLSITE(call)                                                                             \
    callsite_from(call, __builtin_return_address(0), __builtin_dwarf_cfa(),                        \
                  __builtin_frame_address(0))

void callsite_register_slowly(enum call call, const void *address);

/* For a site that is seldom needed: does the part of CALLSITE that needs the calling thread. */
INLINE void callsite_register(enum call call, const void *address) {
    if (UNLIKELY(
            load_relaxed(registered_sites[hash_low_half((uintptr_t)address, SITE_CACHE_BITS)]) !=
            address))
        callsite_register_slowly(call, address);
}

/* Finds the site of a registered call, from any thread, while the call lasts. `python_place` is the
 * calling thread's. */
const void *callsite_skip_known_binding_frames(const void *address, const char *stack,
                                               const void *python_place);

/* The place of a registered call that has returned to `address`. NULL if that is a binding's. */
const void *callsite_of_past_call(const void *address);

bool callsite_is_in_mpi4py(const void *address);

/* Whether the site is a Python line, and the one that this thread is at. */
bool callsite_is_python_call(struct callsite site);

/* Whether the site's module calls MPI from Fortran. */
bool callsite_is_in_fortran(struct callsite site);

/* The site with its stack, if it has one or is the call in progress. */
const void *callsite_with_callers(const void *site);

/* As callsite_with_callers, for a call in any thread. `stack` and `frame` are the CFA and the frame
 * pointer of some function that it is in. If the thread moves, the callers may be wrong. */
const void *callsite_with_callers_in(const void *site, const char *stack, const void *frame);

/* The site of the program's load or store. `context` is a signal's, and may be another thread's. */
const void *callsite_of_signal(void *context);
