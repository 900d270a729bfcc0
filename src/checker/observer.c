#include "checker/observer.h"

#include <stdlib.h>

struct observer observers[3];
size_t observer_count;
bool releases_are_observed;

void observer_add(struct observer observer) {
    if (observer_count == COUNT_OF(observers))
        abort();
    observers[observer_count++] = observer;
    releases_are_observed |= observer.on_release != NULL;
}

void observe_release(uintptr_t first, size_t size, const void *unmapper) {
    for (size_t i = 0; i < observer_count; i++)
        if (observers[i].on_release)
            observers[i].on_release(first, size, unmapper);
}
