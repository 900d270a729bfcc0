/* The checks between ranks, as steps for the wrappers: take the ledgers' guard, check, and see to
 * the mail. Each does nothing for a window that has no ledger. */
#pragma once

#include "checker/epochs/threads.h"
#include "checker/matching/exposure.h"
#include "checker/matching/order.h"
#include "checker/matching/pairing.h"
#include "mpi/job.h"
#include "state/activity.h"
#include "transport/channel.h"

/* Collective over job.everyone, at either end of the job. */
void matching_start(const char *job_id);
void matching_end(struct callsite finalize);

INLINE void read_channel(const struct sync_state *sync) {
    if (LIKELY(sync))
        channel_collect(sync->spans_hosts);
}

#define CROSS_CHECK(sync, check)                                                                   \
    do {                                                                                           \
        if (LIKELY(sync)) {                                                                        \
            _Atomic bool *sync_states = sync_states_enter();                                       \
            check;                                                                                 \
            biased_lock_leave(sync_states);                                                        \
            channel_send();                                                                        \
        }                                                                                          \
    } while (0)

COLD void announce_open_epoch(void);

/* In a blocking call that is not RMA. */
INLINE void before_waiting_for_others(void) {
    if (UNLIKELY(load_relaxed(unannounced_window)))
        announce_open_epoch();
}

/* The mail is read first too, since a library may not survive a mismatch. */
INLINE struct activity *enter_window_collective(struct sync_state *sync, struct window *window,
                                                struct callsite call, int collective) {
    if (UNLIKELY(job.thread_multiple))
        check_sole_caller(window, call);
    CROSS_CHECK(sync, check_order(sync, call, (uint8_t)collective));
    if (LIKELY(sync))
        channel_collect(0);
    own_activity()->collectives++;
    return enter_at(IN_WINDOW_COLLECTIVE, call, window->id, ALL_TARGETS);
}

INLINE int leave_window_collective(const struct sync_state *sync, struct window *window,
                                   struct activity *activity, int error) {
    end_sole_call(window);
    activity_leave(activity, error);
    read_channel(sync);
    return error;
}
