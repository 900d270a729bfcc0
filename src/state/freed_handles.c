#include "state/freed_handles.h"

/* -1 if the handle is not there. */
static int slot_of(const struct freed_handles *cache, uintptr_t handle) {
    int first = (int)hash_slot(handle, FREED_SET_BITS) * FREED_WAYS;
    for (int slot = first; slot < first + FREED_WAYS; slot++)
        if (load_relaxed(cache->handles[slot]) == handle)
            return slot;
    return -1;
}

void freed_handles_add(struct freed_handles *cache, uintptr_t handle, struct freed_handle entry) {
    pthread_mutex_lock(&cache->mutex);
    int set = (int)hash_slot(handle, FREED_SET_BITS);
    int slot = slot_of(cache, handle);
    if (slot < 0)
        slot = set * FREED_WAYS + cache->next_victims[set]++ % FREED_WAYS;
    cache->entries[slot] = entry;
    store_relaxed(cache->handles[slot], handle);
    pthread_mutex_unlock(&cache->mutex);
}

void freed_handles_forget(struct freed_handles *cache, uintptr_t handle) {
    int slot = slot_of(cache, handle);
    if (slot >= 0)
        store_relaxed(cache->handles[slot], 0);
}

bool freed_handles_find(struct freed_handles *cache, uintptr_t handle, struct freed_handle *entry) {
    pthread_mutex_lock(&cache->mutex);
    int slot = handle ? slot_of(cache, handle) : -1;
    if (slot >= 0)
        *entry = cache->entries[slot];
    pthread_mutex_unlock(&cache->mutex);
    return slot >= 0;
}
