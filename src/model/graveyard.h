/* Handles that were freed lately, and where. A newer one may push an older one out. */
#pragma once

#include "report/callsite.h"

#include <pthread.h>
#include <stdbool.h>

enum { GRAVE_BITS = 10 };

struct grave {
    struct callsite freed;
    struct callsite created;
};

/* All zeros is empty. */
struct graveyard {
    pthread_mutex_t mutex;
    _Atomic uintptr_t handles[1 << GRAVE_BITS];
    struct grave graves[1 << GRAVE_BITS];
};

void graveyard_bury(struct graveyard *graveyard, uintptr_t handle, struct grave grave);

/* The handle is in use again. */
void graveyard_forget(struct graveyard *graveyard, uintptr_t handle);

bool graveyard_find(struct graveyard *graveyard, uintptr_t handle, struct grave *grave);
