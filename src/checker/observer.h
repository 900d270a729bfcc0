/* An observer is an analysis that follows the program's calls, and is used only if it is asked for.
 * Observers are chosen when the back end is loaded. */
#pragma once

#include "state/operation.h"
#include "state/window.h"

struct observer {
    /* Does what comes before the call, then call_proceed, then what comes after, and returns that
     * result. The context has its window and its operation, if the call has such. After a creation
     * it has the new window, and after MPI_Win_free none. */
    call_handler *on_call;
    /* The program has given memory back to an allocator or to the system. `unmapper` is the code
     * that has unmapped it, or NULL for a block. The function may be NULL. */
    void (*on_release)(uintptr_t first, size_t size, const void *unmapper);
};

INTERNAL struct observer observers[3];
INTERNAL size_t observer_count;

/* Not 0 while the thread is in an observer, or in a call that one has let proceed: what it does
 * then is not the program's doing. Whoever calls back into the program sets it to 0 meanwhile. */
PRELOADED_THREAD_LOCAL(unsigned, observer_depth);

/* Before the program's first call. */
void observer_add(struct observer observer);

struct observed_call {
    struct call_copy call; /* first, so that call_proceed can find the rest */
    call_handler *handler;
    size_t next_observer;
};

/* Hands the call to the next observer, or after the last to its wrapper's handler. */
INLINE int call_proceed(struct call_context *call) {
    struct observed_call *observed = (struct observed_call *)call;
    if (UNLIKELY(observed->next_observer < observer_count))
        return observers[observed->next_observer++].on_call(call);
    return observed->handler(call);
}

/* Inlined in each wrapper, where the compiler knows the roles of the arguments. */
INLINE int observe_call(call_handler *handler, const struct call_context *call) {
    struct observed_call observed;
    struct call_context *context = call_copy(&observed.call, call);
    struct operation operation;
    observed.handler = handler;
    observed.next_observer = 1;
    if (HAS_ROLE(call, window))
        context->window = find_window((uintptr_t)ARGUMENT_OF(call, MPI_Win, window));
    else if (call->id == CALL_Win_free && call->arguments[0])
        context->window = find_window((uintptr_t) * (const MPI_Win *)call->arguments[0]);
    if (INFO_OF(call)->category == CATEGORY_OPERATION) {
        operation = operation_of(call);
        context->operation = &operation;
    }
    return observers[0].on_call(context);
}

/* Whether any observer has an on_release. */
INTERNAL bool releases_are_observed;

void observe_release(uintptr_t first, size_t size, const void *unmapper);
