/* Maps MPI handles to our records. Finding a handle takes no lock. */
#pragma once

#include "util/compiler.h"
#include "util/hash.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { HANDLE_SLOT_BITS = 12, HANDLE_PROBES = 8 };

struct handle_slot {
    _Atomic uintptr_t handle; /* 0, which is no library's live handle, when empty */
    _Atomic(void *) record;
};

/* All zeros is an empty map. */
struct handle_map {
    /* A handle stands in one of the HANDLE_PROBES slots from its hash on, unless all were full. */
    struct handle_slot slots[(1 << HANDLE_SLOT_BITS) + HANDLE_PROBES];
    pthread_mutex_t mutex;
    struct handle_entry *entries;
};

/* The record if it stands in its first slot, which nearly all do; otherwise NULL. */
INLINE void *handle_map_peek(struct handle_map *map, uintptr_t handle) {
    struct handle_slot *slot = &map->slots[hash_low_half(handle, HANDLE_SLOT_BITS)];
    /* Pairs with the release in handle_map_insert. */
    if (UNLIKELY(atomic_load_explicit(&slot->handle, memory_order_acquire) != handle))
        return NULL;
    return load_relaxed(slot->record);
}

/* The record if it stands in one of its first two slots, for a map that is not so empty. */
INLINE void *handle_map_peek_twice(struct handle_map *map, uintptr_t handle) {
    struct handle_slot *slot = &map->slots[hash_low_half(handle, HANDLE_SLOT_BITS)];
    if (UNLIKELY(atomic_load_explicit(&slot->handle, memory_order_acquire) != handle) &&
        atomic_load_explicit(&(++slot)->handle, memory_order_acquire) != handle)
        return NULL;
    return load_relaxed(slot->record);
}

/* For a map too small to fill a handle's slots: never takes the mutex, even on a miss. */
void *handle_map_recall(struct handle_map *map, uintptr_t handle);

void *handle_map_search(struct handle_map *map, uintptr_t handle);

INLINE void *handle_map_find(struct handle_map *map, uintptr_t handle) {
    void *record = handle_map_peek(map, handle);
    return LIKELY(record) ? record : handle_map_search(map, handle);
}

/* Replaces an earlier record: the library may reuse a handle before its freer has told us. */
bool handle_map_insert(struct handle_map *map, uintptr_t handle, void *record);

/* Does nothing if the handle has another record by now. */
void handle_map_remove(struct handle_map *map, uintptr_t handle, const void *record);

/* Oldest first. `visit` may not change the map. */
void handle_map_visit(struct handle_map *map, void (*visit)(void *record, void *context),
                      void *context);
