/* Tells the watchdog what a spinning thread fetches. The value is read once the program itself has
 * completed the fetch: after an added local flush, Open MPI's pt2pt component may carry out an
 * operation before its lock is granted. */
#pragma once

#include "state/operation.h"
#include "state/polls.h"
#include "state/window.h"

void answer_poll(struct poll *poll, const struct call_context *call, struct callsite site,
                 bool is_complete);
COLD void answer_poll_with_result(uintptr_t window, int target);

/* After an operation that has taken the path with all checks, and has succeeded. */
INLINE void answer_poll_if_asked(const struct call_context *call, struct callsite site,
                                 bool is_complete) {
    struct poll *poll = own_recent_calls()->poll;
    if (UNLIKELY(poll && poll->is_wanted) && operation_fetches(call->operation))
        answer_poll(poll, call, site, is_complete);
}

/* After a flush or unlock that has gone to the library, in which a user-level thread may have moved
 * to a thread that has no recent calls. Returns `error`. */
INLINE int answer_poll_if_due(const struct call_context *call, int target, int error) {
    if (UNLIKELY(known_recent_calls && known_recent_calls->awaits_result) && error == MPI_SUCCESS)
        answer_poll_with_result((uintptr_t)ARGUMENT_OF(call, MPI_Win, window), target);
    return error;
}
