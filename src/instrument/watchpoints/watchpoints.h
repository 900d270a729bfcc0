/* The processor's watchpoints, through perf_event_open, on every thread of this process. Each
 * watches one byte. A hit goes to a ring buffer, with no signal. For one thread at a time. */
#pragma once

#include "util/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The fourth of x86's is left for a debugger. */
enum { WATCHPOINTS = 3 };

/* After this many hits on a thread, a watchpoint sleeps until it is renewed. */
enum { HITS_IN_A_ROW = 3 };

/* Returns why there are none, or NULL. A seccomp filter may kill a process for asking. */
const char *watchpoints_open(bool defies_seccomp);

/* For good. Harmless if they are not open. */
void watchpoints_close(void);

/* After a fork. The child's descriptors would keep the parent's watchpoints taken. */
void watchpoints_close_in_child(void);

/* Follows the threads that have come or gone. Returns why the watchpoints should close, or NULL. */
const char *watchpoints_follow_threads(void);

/* Each drops the hits that have not been read. x86 cannot watch loads alone. */
void watchpoint_set(int number, uintptr_t address, bool sees_loads);
void watchpoint_clear(int number);
void watchpoint_renew(int number);

struct hit {
    int watchpoint;
    uint32_t thread;
    /* A load is told from a store only where another watchpoint has the stores to that byte. */
    enum { HIT_BY_LOAD, HIT_BY_STORE, HIT_BY_EITHER } kind;
    bool is_repeated; /* by the same instruction, since the hits were last read */
    uintptr_t next_instruction;
    uintptr_t stack;
    uintptr_t frame;
    const char *stack_copy; /* from `stack` upwards */
    size_t stack_size;
};

typedef void hit_visitor(const struct hit *hit, void *context);

bool watchpoints_have_hits(void);

/* `visit` may be NULL. */
void watchpoints_read_hits(hit_visitor *visit, void *context);

/* How often each was hit on any thread, as far as that has been read. */
INTERNAL uint64_t watchpoint_hits[WATCHPOINTS];
