/* Thread ids and stacks, and starting threads of our own. */
#pragma once

#include "util/compiler.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

PRELOADED_THREAD_LOCAL(uint32_t, known_thread_id);

COLD uint32_t learn_thread_id(void);

/* The kernel's id, as debuggers show it. Unlike a pthread_t it is not reused at once. */
INLINE uint32_t thread_id(void) {
    return LIKELY(known_thread_id) ? known_thread_id : learn_thread_id();
}

struct stack_bounds {
    uintptr_t low;
    uintptr_t high; /* 0 until they are known */
};

PRELOADED_THREAD_LOCAL(struct stack_bounds, known_stack_bounds);

COLD void learn_stack_bounds(void);

/* Of the stack that the thread was started on; empty if the C library does not tell. */
INLINE struct stack_bounds thread_stack_bounds(void) {
    if (UNLIKELY(!known_stack_bounds.high))
        learn_stack_bounds();
    return known_stack_bounds;
}

struct own_thread {
    pthread_t id;
    void *stack;
    size_t stack_size;
};

/* Starts a thread that takes none of the program's signals. */
bool start_own_thread(struct own_thread *thread, void *(*work)(void *));

void join_own_thread(const struct own_thread *thread);
