/* What the hooks on the C library and on thread runtimes have in common. */
#pragma once

#include "os/imports.h"
#include "checker/races/state.h"
#include "checker/observer.h"

/* Finds the originals, and covers the objects that have come since. One thread at a time. */
void hooks_install(struct redirection *hooks, size_t count, const void *caller);

/* OpenMP's, and an allocator that replaces the C library's. False if that one is linked into
 * other code, whose locks cannot be told from its own. */
bool hooks_find_runtimes(void);

/* How a runtime locks is no order that the program may count on. And a step that allocates would
 * deadlock under the allocator's lock. */
bool is_in_runtime(word address);

bool is_in_allocator(word address);

static inline bool is_programs_call(void) {
    return !observer_depth && load_relaxed(races.is_on);
}

/* Around a step of the program's synchronisation: hands in its accesses, and takes the guard.
 * NULL if it is none, and there is then nothing to end. */
struct thread_state *step_begin(void);

/* For the step after a call that waited: what the call itself touched comes after that step. */
struct thread_state *step_begin_late(void);

void step_end(void);

/* Before a call that waits, and has no step before it. */
void step_aside(void);

/* Work is handed between threads in a way that we cannot follow. */
void give_up_on_threads(void);

/* It goes to an allocator, which may give it to another thread. */
void forget_memory(word first, size_t size);

/* The process is about to end without MPI_Finalize. Makes no MPI call. */
void races_abandon(void);

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `name` */
#define IN_STEP(name, beginning)                                                                   \
    for (struct thread_state *name = (beginning); name; step_end(), name = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */
#define BEFORE(name) IN_STEP (name, step_begin())
#define AFTER(name) IN_STEP (name, step_begin_late())
