/* What the hooks on the C library and on thread runtimes have in common. */
#pragma once

#include "checker/observer.h"
#include "checker/races/state.h"
#include "os/imports.h"

/* Finds the originals, and covers the objects that have come since. One thread at a time. */
void hooks_install(struct redirection *hooks, size_t count, const void *caller);

/* Finds OpenMP's runtime, and an allocator that replaces the C library's. False if the allocator is
 * linked into other code, whose locks cannot be told from its own. */
bool hooks_find_runtimes(void);

/* How a runtime locks is no order that the program may count on. Besides, a hook that allocates
 * would deadlock under the allocator's lock. */
bool is_in_runtime(word address);

bool is_in_allocator(word address);

static inline bool is_programs_call(void) {
    return !observer_depth && load_relaxed(races.is_on);
}

/* Around a hook's work on clocks: takes the race lock, and first submits the thread's accesses if
 * asked to. NULL if the call is not the program's, and there is then nothing to leave. */
struct thread_state *hook_enter(bool submits);
void hook_leave(void);

/* Before a call that waits, and releases nothing. */
void submit_accesses(void);

/* Work is handed between threads in a way that we cannot follow. */
void assume_threads_in_order(void);

/* For memory that goes to an allocator, which may give it to another thread. */
void forget_memory(word first, size_t size);

/* The process is about to end without MPI_Finalize. Makes no MPI call. */
void races_abandon(void);

/* Blocks for what a hook does before its call, and after a call that waited. What that call itself
 * touched comes after the block, so AFTER submits nothing. */
/* NOLINTBEGIN(bugprone-macro-parentheses): they declare `name` */
#define BEFORE(name)                                                                               \
    for (struct thread_state *name = hook_enter(true); name; hook_leave(), name = NULL)
#define AFTER(name)                                                                                \
    for (struct thread_state *name = hook_enter(false); name; hook_leave(), name = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Defines a hook that does `before` and `after` around its function. None has more arguments, and
 * spare ones do no harm. A runtime's own call of the function is a part of another construct. */
#define HOOK_BETWEEN(name, before, after)                                                          \
    static word hook_##name(PARAMETERS(7)) {                                                       \
        if (is_in_runtime((word)__builtin_return_address(0)))                                      \
            return ORIGINAL(name, 7);                                                              \
        before;                                                                                    \
        word result = ORIGINAL(name, 7);                                                           \
        after;                                                                                     \
        return result;                                                                             \
    }
