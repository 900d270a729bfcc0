/* Handles that were freed lately, and where. A newer one may push an older one out. */
#pragma once

#include "report/symbols/callsite.h"

#include <pthread.h>
#include <stdbool.h>

enum { ROW_BITS = 7, GRAVES_IN_ROW = 8 };

struct grave {
    struct callsite freed;
    struct callsite created;
};

/* All zeros is empty. */
struct graveyard {
    pthread_mutex_t mutex;
    _Atomic uintptr_t handles[GRAVES_IN_ROW << ROW_BITS];
    uint8_t turns[1 << ROW_BITS];
    struct grave graves[GRAVES_IN_ROW << ROW_BITS];
};

void graveyard_bury(struct graveyard *graveyard, uintptr_t handle, struct grave grave);

/* The handle is in use again. */
void graveyard_forget(struct graveyard *graveyard, uintptr_t handle);

bool graveyard_find(struct graveyard *graveyard, uintptr_t handle, struct grave *grave);
