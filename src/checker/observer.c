#include "checker/observer.h"

#include "state/operation.h"
#include "state/window.h"

#include <stdlib.h>

static const struct observer *observers[2];
size_t observer_count;
bool releases_are_observed;

void observer_add(const struct observer *observer) {
    if (observer_count == COUNT_OF(observers))
        abort();
    observers[observer_count++] = observer;
    releases_are_observed |= observer->on_release != NULL;
}

struct observed_call {
    struct call_context context; /* first, so that call_proceed can find the rest */
    call_handler *handler;
    size_t next_observer;
};

int call_proceed(struct call_context *call) {
    struct observed_call *observed = (struct observed_call *)call;
    if (observed->next_observer < observer_count)
        return observers[observed->next_observer++]->on_call(call);
    return observed->handler(call);
}

static struct window *window_of(const struct call_context *call) {
    if (HAS_ROLE(call, window))
        return find_window((uintptr_t)ARGUMENT_OF(call, MPI_Win, window));
    const MPI_Win *freed = call->id == CALL_Win_free ? LAST_ARGUMENT(call, MPI_Win *) : NULL;
    return freed ? find_window((uintptr_t)*freed) : NULL;
}

int observe_call(call_handler *handler, const struct call_context *call) {
    struct observed_call observed = {*call, .handler = handler};
    struct operation operation;
    observed.context.window = window_of(call);
    if (INFO_OF(call)->family == FAMILY_OPERATION) {
        operation = operation_of(call);
        observed.context.operation = &operation;
    }
    return call_proceed(&observed.context);
}

void observe_release(uintptr_t first, size_t size, const void *unmapper) {
    for (size_t i = 0; i < observer_count; i++)
        if (observers[i]->on_release)
            observers[i]->on_release(first, size, unmapper);
}
