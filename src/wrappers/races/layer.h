/* The `races` level is a second layer of wrappers, in front of the first. The loader is given it
 * only when it is asked for, so the `rules` level pays nothing. */
#pragma once

#include "model/races/strand.h"
#include "peers/races/commons.h"
#include "wrappers/wrappers.h"

#define DECLARE_RACING(name, arity) __typeof__(PMPI_##name) racing_##name;
#define DECLARE_UNTYPED(name, arity) word racing_##name(PARAMETERS(arity));
RACING_TYPED_CALLS(DECLARE_RACING)
RACING_UNTYPED_CALLS(DECLARE_UNTYPED)
#undef DECLARE_UNTYPED
#undef DECLARE_RACING

INTERNAL struct races {
    _Atomic bool is_on;
    bool is_installed;
    bool has_forgotten;
    struct race_window *far_windows; /* those that have far slots */
    uint64_t closed_bells;           /* the rings of those that had */
} races;

/* Puts the layer in front of `wrappers`, if the environment asks for it. */
void races_install(any_function wrappers[CALL_COUNT]);

/* Collective over job.everyone, at either end of the job. */
void races_start(void);
void races_end(void);

/* What the library and our own reports do meanwhile is not the program's synchronisation. */
INTERNAL FAST_THREAD_LOCAL unsigned racing_depth;

static inline void leave_racing(const bool *unused) {
    (void)unused;
    racing_depth--;
}

/* The first step of a wrapper. */
#define RACING_OR(plain_call)                                                                      \
    if (!PEEK(races.is_on))                                                                        \
        return plain_call;                                                                         \
    __attribute__((cleanup(leave_racing))) const bool is_racing = ++racing_depth

void read_inboxes(struct strand *strand);

/* Takes the guard. The thread may have polled a flag since its last call. */
INLINE struct strand *races_enter(void) {
    strands_lock();
    struct strand *strand = own_strand();
    if (UNLIKELY(races.far_windows) ||
        atomic_load_explicit(own_bell, memory_order_acquire) + races.closed_bells !=
            strand->bell_heard)
        read_inboxes(strand);
    return strand;
}

INLINE void races_leave(void) {
    strands_unlock();
}

/* Zeros, to read slots into. */
INLINE tick *blank_copy(struct strand *strand) {
    return memset(strand->copy, 0, clock_bytes());
}
