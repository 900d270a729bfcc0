/* The `races` level is a second layer of wrappers, in front of the first. The loader is given it
 * only when it is asked for, so the `rules` level pays nothing. */
#pragma once

#include "checker/races/accesses/recording.h"
#include "checker/races/core/thread_state.h"
#include "checker/races/mpi/node_segment.h"
#include "checker/races/mpi/remote_slots.h"
#include "state/groups.h"
#include "wrappers/admission.h"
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
    size_t far_windows; /* how many span hosts */
} races;

/* Puts the layer in front of `wrappers`, if the environment asks for it. */
void races_install(any_function wrappers[CALL_COUNT]);

/* Collective over job.everyone, at either end of the job. */
void races_start(void);
void races_end(void);

/* The process is about to end without that. It makes no MPI call. */
void races_abandon(void);

/* The level that this process can check, of the one that is asked for. */
enum check_level races_level_possible(enum check_level asked);

/* What the library and our own reports do meanwhile is not the program's synchronisation. */
PRELOADED_THREAD_LOCAL(unsigned, racing_depth);

/* At the memory level. `fences` is for a call that makes stores visible, as MPI_Win_sync does. */
COLD void leave_program(bool fences);
COLD void return_to_program(bool fences);

INLINE bool enter_racing(bool fences) {
    if (++racing_depth == 1 && UNLIKELY(feed))
        leave_program(fences);
    return fences;
}

INLINE void leave_racing(const bool *fences) {
    if (UNLIKELY(feed) && racing_depth == 1)
        return_to_program(*fences);
    racing_depth--;
}

/* The first step of a wrapper. */
#define RACING_OR(plain_call) ENTER_OR(plain_call, false)
#define FENCING_OR(plain_call) ENTER_OR(plain_call, true)
#define ENTER_OR(plain_call, fences)                                                               \
    if (!load_relaxed(races.is_on))                                                                \
        return plain_call;                                                                         \
    __attribute__((cleanup(leave_racing))) const bool is_fence = enter_racing(fences)

/* Grows whenever one of this rank's inboxes does. */
INLINE uint64_t bell_rings(void) {
    return atomic_load_explicit(own_bell, memory_order_acquire) +
           (remote_bell ? (uint64_t)atomic_load_explicit(remote_bell, memory_order_acquire) : 0);
}

void read_inboxes(struct thread_state *thread);

/* Takes the guard. The thread may have polled a flag since its last call. */
INLINE struct thread_state *races_enter(void) {
    thread_states_lock();
    struct thread_state *thread = own_thread_state();
    if (bell_rings() != thread->bell_heard)
        read_inboxes(thread);
    return thread;
}

INLINE void races_leave(void) {
    thread_states_unlock();
}

/* Zeros, to read slots into. */
INLINE tick *blank_copy(struct thread_state *thread) {
    return memset(thread->copy, 0, clock_bytes());
}
