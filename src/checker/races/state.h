/* What all parts of the race detector share, and how a thread gets to work on it. */
#pragma once

#include "checker/races/core/thread_state.h"
#include "checker/races/mpi/slot_tables.h"
#include "instrument/feed.h"
#include "mpi/job.h"

INTERNAL struct races {
    _Atomic bool is_on;
    _Atomic bool has_doubtful_sends; /* one has failed or was cancelled */
    _Atomic bool sees_all_loads;     /* so a flag gives order only if it is read */
    bool has_forgotten;              /* some access was dropped for want of memory */
    _Atomic size_t windows;
    size_t shared_windows;
    size_t multi_host_windows;  /* how many windows span hosts */
    struct recorder *recorders; /* of all threads, at the `memory` level */
} races;

/* The source of the program's loads and stores. NULL below the `memory` level. */
INTERNAL struct feed *feed;

/* Grows whenever one of this rank's inboxes does. */
INLINE uint64_t inbox_version(void) {
    return atomic_load_explicit(own_inbox_changes, memory_order_acquire) +
           (remote_inbox_changes
                ? (uint64_t)atomic_load_explicit(remote_inbox_changes, memory_order_acquire)
                : 0);
}

/* The clocks that writers of flags have left for this rank, in the thread's scratch clock. */
const tick *copy_inboxes(struct thread_state *thread);

/* Acquires those. */
void read_inboxes(struct thread_state *thread);

/* Acquires the clock that the ranks of a shared window have left under `key`. */
void acquire_from_host(struct thread_state *thread, uint64_t key);

/* Takes the race lock, and reads the inboxes: the thread may have polled unseen since its last
 * call. */
INLINE struct thread_state *races_enter(void) {
    thread_states_lock();
    struct thread_state *thread = own_thread_state();
    if (inbox_version() != thread->inbox_version_seen && !load_relaxed(races.sees_all_loads))
        read_inboxes(thread);
    return thread;
}

INLINE void races_leave(void) {
    thread_states_unlock();
}

/* The thread's scratch clock, set to zeros, to read slots into. */
INLINE tick *blank_copy(struct thread_state *thread) {
    return memset(thread->copy, 0, clock_bytes());
}
