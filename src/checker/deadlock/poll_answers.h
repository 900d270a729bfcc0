/* Tells the watchdog what a spinning thread fetches. */
#pragma once

#include "state/operation.h"
#include "state/polls.h"
#include "state/window.h"

void answer_poll(struct poll *poll, const struct call_context *call, struct callsite site);

/* After an operation that has taken the path with all checks, and has succeeded. */
INLINE void answer_poll_if_asked(const struct call_context *call, struct callsite site) {
    struct poll *poll = known_recent_calls->poll;
    if (UNLIKELY(poll && poll->is_wanted) && operation_fetches(call->operation))
        answer_poll(poll, call, site);
}
