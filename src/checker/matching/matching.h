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
void conferring_start(const char *job_id);
void conferring_end(struct callsite finalize);

INLINE void read_mail(const struct ledger *ledger) {
    if (LIKELY(ledger))
        mail_collect(ledger->spans_hosts);
}

#define CONFER(ledger, check)                                                                      \
    do {                                                                                           \
        if (LIKELY(ledger)) {                                                                      \
            _Atomic bool *ledgers = ledgers_enter();                                               \
            check;                                                                                 \
            biased_lock_leave(ledgers);                                                            \
            mail_send();                                                                           \
        }                                                                                          \
    } while (0)

COLD void announce_open_epoch(void);

/* In a blocking call that is not RMA. */
INLINE void before_waiting_for_others(void) {
    if (UNLIKELY(PEEK(unannounced_window)))
        announce_open_epoch();
}

/* The mail is read first too, since a library may not survive a mismatch. */
INLINE struct activity *enter_meeting(struct ledger *ledger, struct window *window,
                                      struct callsite call, int meeting) {
    if (UNLIKELY(job.thread_multiple))
        check_sole_caller(window, call);
    CONFER(ledger, check_order(ledger, call, (uint8_t)meeting));
    if (LIKELY(ledger))
        mail_collect(0);
    own_activity()->meetings++;
    return enter_at(IN_MEETING, call, window->id, ALL_TARGETS);
}

INLINE int leave_meeting(const struct ledger *ledger, struct window *window,
                         struct activity *activity, int error) {
    end_sole_call(window);
    activity_leave(activity, error);
    read_mail(ledger);
    return error;
}
