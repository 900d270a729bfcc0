/* The checks between ranks, as steps for the wrappers: each takes sync_states_lock, checks, and
 * then sends and receives messages. Each does nothing for a window that has no sync state. */
#pragma once

#include "checker/matching/exposure.h"
#include "checker/matching/order.h"
#include "checker/matching/pairing.h"
#include "mpi/job.h"
#include "state/activity.h"
#include "state/comms.h"
#include "transport/control_channel.h"

/* At either end of a job that has cross-rank checks. */
void matching_start(void);
void matching_end(struct callsite finalize);

INLINE void match_messages(const struct sync_state *sync) {
    if (LIKELY(sync))
        control_channel_receive(sync->spans_hosts);
}

#define CROSS_CHECK(sync, check)                                                                   \
    do {                                                                                           \
        if (LIKELY(sync)) {                                                                        \
            _Atomic bool *states_held = sync_states_enter();                                       \
            check;                                                                                 \
            biased_lock_leave(states_held);                                                        \
            control_channel_send();                                                                \
        }                                                                                          \
    } while (0)

COLD void announce_open_epoch(void);

/* In a blocking call that is not RMA. */
INLINE void before_waiting_for_others(void) {
    if (UNLIKELY(load_relaxed(unannounced_window)))
        announce_open_epoch();
}

/* Before the library makes the window, since other ranks may leave their call, and send,
 * first. Sets window->sync. */
void match_creation(struct window *window, const struct comm *comm);
/* Once the window is complete. */
void match_created(struct window *window);
/* Before MPI_Win_free. */
void match_free(struct window *window, struct callsite call);
/* After MPI_Win_free, or after a creation that has failed. */
void match_gone(struct window *window);

/* Before a collective call. Messages are read first too, since a library may not survive a
 * mismatch. */
INLINE void match_collective(const struct window *window, struct callsite call, int collective) {
    CROSS_CHECK(window->sync, check_order(window->sync, call, (uint8_t)collective));
    if (LIKELY(window->sync))
        control_channel_receive(0);
}

/* In the steps for PSCW, the members are NULL if the epoch's group could not be read. */

/* Before the start. */
INLINE void match_start(const struct window *window, struct callsite call,
                        const struct members *targets, bool nocheck) {
    if (UNLIKELY(!window->sync || !targets))
        return;
    CROSS_CHECK(window->sync, pair_start(window->sync, call, targets, nocheck));
    control_channel_receive(0);
}

INLINE void match_failed_start(const struct window *window, const struct members *targets) {
    CROSS_CHECK(window->sync && targets, unpair_start(window->sync, targets));
}

/* After the post. */
INLINE void match_post(const struct window *window, struct callsite call,
                       const struct members *origins, bool nocheck) {
    /* An early start is known only by its message, which a library may need a few turns to get. */
    enum { PROBES_FOR_EARLY_START = 4 };
    struct sync_state *sync = window->sync;
    if (UNLIKELY(!sync || !origins))
        return;
    control_channel_receive(sync->spans_hosts * (nocheck && start_is_sampled(sync->posts + 1)
                                                     ? PROBES_FOR_EARLY_START
                                                     : 1));
    CROSS_CHECK(sync, (pair_post(sync, call, origins, nocheck, own_activity()->collectives),
                       exposure_begin(sync, call, origins)));
}

/* After MPI_Win_complete. */
INLINE void match_complete(const struct window *window, const struct members *targets) {
    CROSS_CHECK(window->sync, end_pairing(window->sync, SIDE_START, targets));
    if (!load_relaxed(window->post.open)) /* or else the wait will */
        match_messages(window->sync);
}

/* After the wait. Messages come first: a lock's notice proves something only in an open epoch. */
INLINE void match_wait(const struct window *window, const struct members *origins) {
    struct sync_state *sync = window->sync;
    match_messages(sync);
    CROSS_CHECK(sync, (end_pairing(sync, SIDE_POST, origins), exposure_end(sync)));
}

/* Before the implementation's call, and only if locks_need_matching. */
void match_lock(struct window *window, struct callsite call, int target);
void match_failed_lock(struct window *window, int target);
void match_unlock(struct window *window, int target);
