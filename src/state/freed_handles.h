/* Handles that were freed lately, and where. A newer entry may push an older one out. */
#pragma once

#include "report/symbols/callsite.h"

#include <pthread.h>
#include <stdbool.h>

enum { FREED_SET_BITS = 7, FREED_WAYS = 8 };

struct freed_handle {
    struct callsite freed;
    struct callsite created;
};

/* All zeros is empty. A set-associative cache, so that adding never allocates, and forgetting,
 * which every new handle needs, takes no lock. */
struct freed_handles {
    pthread_mutex_t mutex;
    _Atomic uintptr_t handles[FREED_WAYS << FREED_SET_BITS];
    uint8_t next_victims[1 << FREED_SET_BITS];
    struct freed_handle entries[FREED_WAYS << FREED_SET_BITS];
};

void freed_handles_add(struct freed_handles *cache, uintptr_t handle, struct freed_handle entry);

/* The handle is in use again. */
void freed_handles_forget(struct freed_handles *cache, uintptr_t handle);

bool freed_handles_find(struct freed_handles *cache, uintptr_t handle, struct freed_handle *entry);
