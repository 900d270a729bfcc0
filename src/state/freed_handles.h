/* Handles that were freed lately, and where. A newer one may push an older one out. */
#pragma once

#include "report/symbols/callsite.h"

#include <pthread.h>
#include <stdbool.h>

enum { ROW_BITS = 7, ENTRIES_IN_ROW = 8 };

struct freed_handle {
    struct callsite freed;
    struct callsite created;
};

/* All zeros is empty. */
struct freed_handles {
    pthread_mutex_t mutex;
    _Atomic uintptr_t handles[ENTRIES_IN_ROW << ROW_BITS];
    uint8_t turns[1 << ROW_BITS];
    struct freed_handle entries[ENTRIES_IN_ROW << ROW_BITS];
};

void freed_handles_add(struct freed_handles *freed_handles, uintptr_t handle,
                       struct freed_handle entry);

/* The handle is in use again. */
void freed_handles_forget(struct freed_handles *freed_handles, uintptr_t handle);

bool freed_handles_find(struct freed_handles *freed_handles, uintptr_t handle,
                        struct freed_handle *entry);
