#include "state/freed_handles.h"

/* -1 if it has none. */
static int slot_of(const struct freed_handles *freed_handles, uintptr_t handle) {
    int first = (int)hash_slot(handle, FREED_SET_BITS) * FREED_WAYS;
    for (int slot = first; slot < first + FREED_WAYS; slot++)
        if (load_relaxed(freed_handles->handles[slot]) == handle)
            return slot;
    return -1;
}

void freed_handles_add(struct freed_handles *freed_handles, uintptr_t handle,
                       struct freed_handle entry) {
    pthread_mutex_lock(&freed_handles->mutex);
    int set = (int)hash_slot(handle, FREED_SET_BITS);
    int slot = slot_of(freed_handles, handle);
    if (slot < 0)
        slot = set * FREED_WAYS + freed_handles->next_victims[set]++ % FREED_WAYS;
    freed_handles->entries[slot] = entry;
    store_relaxed(freed_handles->handles[slot], handle);
    pthread_mutex_unlock(&freed_handles->mutex);
}

void freed_handles_forget(struct freed_handles *freed_handles, uintptr_t handle) {
    int slot = slot_of(freed_handles, handle);
    if (slot >= 0)
        store_relaxed(freed_handles->handles[slot], 0);
}

bool freed_handles_find(struct freed_handles *freed_handles, uintptr_t handle,
                        struct freed_handle *entry) {
    pthread_mutex_lock(&freed_handles->mutex);
    int slot = handle ? slot_of(freed_handles, handle) : -1;
    if (slot >= 0)
        *entry = freed_handles->entries[slot];
    pthread_mutex_unlock(&freed_handles->mutex);
    return slot >= 0;
}
