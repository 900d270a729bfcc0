/* Buffers that end while their operation is pending: a block that is freed, or a local variable
 * whose function returns. An operation only leaves its buffers' addresses in its thread's recent
 * calls. Which of those are pending is worked out when memory is released. */
#pragma once

#include "report/recent_calls.h"
#include "state/activity.h"

/* Whether the thread's latest call was an operation with a buffer that now lies below `stack`. */
INLINE bool buffer_is_below(const struct recent_calls *recent, const char *stack) {
    const uintptr_t *buffers = recent->latest->buffers;
    return (buffers[ORIGIN_BUFFER] >= recent->stack_floor &&
            buffers[ORIGIN_BUFFER] < (uintptr_t)stack) ||
           (buffers[RESULT_BUFFER] >= recent->stack_floor &&
            buffers[RESULT_BUFFER] < (uintptr_t)stack);
}

COLD void check_returned_frame(enum call call, const char *stack);

/* Comes first in the wrapper of an operation or a synchronisation. */
INLINE struct recent_call *note_recent_call(enum call call, struct caller caller, uintptr_t window,
                                            int target) {
    struct recent_calls *recent = own_recent_calls();
    if (UNLIKELY(buffer_is_below(recent, caller.stack)))
        check_returned_frame(call, caller.stack);
    return recent_calls_add(recent, call, caller.address, window, target);
}

/* Brings the list's `pending` up to date, and returns whether there is any. */
bool find_pending_operations(struct recent_calls *recent);

INLINE bool has_pending_operations(void) {
    struct recent_calls *recent = known_recent_calls;
    if (!recent)
        return false;
    uint64_t pending = load_relaxed(recent->count) - recent->examined;
    for (size_t i = 0; i < COUNT_OF(recent->pending); i++)
        pending |= recent->pending[i];
    return pending && find_pending_operations(recent);
}

/* Before `call` releases that memory, once has_pending_operations has said so. */
void check_released_buffers(enum call call, uintptr_t first, size_t size);
