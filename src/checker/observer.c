#include "checker/observer.h"

#include <stdlib.h>

static const struct observer *observers[2];
size_t observer_count;

void observer_add(const struct observer *observer) {
    if (observer_count == COUNT_OF(observers))
        abort();
    observers[observer_count++] = observer;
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

int observe_call(call_handler *handler, const struct call_context *call) {
    struct observed_call observed = {*call, .handler = handler};
    return call_proceed(&observed.context);
}

void observe_release(uintptr_t first, size_t size) {
    for (size_t i = 0; i < observer_count; i++)
        if (observers[i]->on_release)
            observers[i]->on_release(first, size);
}
