/* Interned call stacks. A stack stands in for its innermost return address in a call site, so
 * whatever keeps or compares sites needs to know nothing of stacks. That address, or a Python line,
 * is the site's *place*.
 *
 * The stacks of one place form a tree, which grows outwards. A call that is on a stack twice
 * already leads back to its node, so a recursion of any depth has few stacks. It does not if that
 * would lose a caller: a decorator, for one, calls many functions. */
#pragma once

#include "os/frame_cursor.h"

#include <stdatomic.h>

enum { MAX_STACK = 24 };

/* How many calls from each place keep their stacks. A finding's own call always has one. */
enum { FIRST_CALLS = 1000, ALL_CALLS = INT32_MAX };
INTERNAL uint32_t calls_with_stacks;

/* Counts a call from a place, and returns whether it is to keep its stack. */
INLINE bool keeps_stack(_Atomic uint32_t *calls) {
    if (calls_with_stacks == ALL_CALLS)
        return true;
    uint32_t count = load_relaxed(*calls);
    if (count < calls_with_stacks)
        store_relaxed(*calls, count + 1);
    return count < calls_with_stacks;
}

/* Never freed. */
struct stack_node {
    const void *address;
    _Atomic(struct stack_node *) latest_caller;
    struct frame_rule rule;
    struct stack_node *inner; /* NULL in a root */
    struct stack_node *root;
    const void *place;   /* the address, as code_modules.h makes a site of it */
    _Atomic uint32_t id; /* in stack_table.h, once it is there */
    uint16_t depth;
    _Atomic uint16_t size; /* in a root, of its tree */
};

/* NULL for a site that is only a place. */
INLINE struct stack_node *stack_at(const void *site) {
    return (intptr_t)site < 0 ? (struct stack_node *)~(uintptr_t)site : NULL;
}

INLINE const void *site_place(const void *site) {
    return stack_at(site) ? stack_at(site)->root->place : site;
}

/* This thread's stack from `place` outwards. The other arguments are as for cursor_at, of a
 * function that was called from there, directly or not. Returns `place` if that is not on the
 * stack, or if there is no room for another stack. */
const void *stack_capture(const void *place, const void *address, const void *cfa,
                          const void *frame);

/* As stack_capture, for places that are known, innermost first. */
const void *stack_of(const void *const *places, size_t count);

/* As stack_of, for a load or store. However many these are, they leave room for calls. */
const void *stack_of_access(const void *const *places, size_t count);

/* The site's places, innermost first. Returns how many. */
size_t site_places(const void *site, const void *places[MAX_STACK]);

/* As stack_capture, from a copy of the top of another stack. `address` is that of the next
 * instruction. Returns how many return addresses it has listed, that one included. */
size_t stack_from_copy(uintptr_t address, uintptr_t stack, uintptr_t frame, const char *copy,
                       size_t size, const void *places[MAX_STACK]);

struct frame_end {
    const void *return_address;
    uintptr_t stack; /* where its caller's frame begins */
};

/* Of the function whose frame on this thread's stack holds `variable`; zeros if there is none. If
 * that lies below all frames, it is given as the return address, with no stack. */
struct frame_end end_of_frame_holding(const void *variable);
