#include "util/handle_map.h"

#include "util/uthash_config.h"

#include <stdlib.h>

struct handle_entry {
    uintptr_t handle;
    void *record;
    UT_hash_handle hh;
};

static struct handle_slot *slot_holding(struct handle_map *map, uintptr_t handle,
                                        uintptr_t content) {
    struct handle_slot *first = &map->slots[hash_low_half(handle, HANDLE_SLOT_BITS)];
    for (struct handle_slot *slot = first; slot < first + HANDLE_PROBES; slot++)
        if (atomic_load_explicit(&slot->handle, memory_order_acquire) == content)
            return slot;
    return NULL;
}

static struct handle_entry *entry_of(struct handle_map *map, uintptr_t handle) {
    struct handle_entry *entry = NULL;
    HASH_FIND(hh, map->entries, &handle, sizeof handle, entry);
    return entry;
}

void *handle_map_recall(struct handle_map *map, uintptr_t handle) {
    struct handle_slot *slot = handle ? slot_holding(map, handle, handle) : NULL;
    return slot ? load_relaxed(slot->record) : NULL;
}

void *handle_map_search(struct handle_map *map, uintptr_t handle) {
    void *record = handle_map_recall(map, handle);
    if (record)
        return record;
    pthread_mutex_lock(&map->mutex);
    struct handle_entry *entry = entry_of(map, handle);
    record = entry ? entry->record : NULL;
    pthread_mutex_unlock(&map->mutex);
    return record;
}

static void drop(struct handle_map *map, struct handle_entry *entry) {
    struct handle_slot *slot = slot_holding(map, entry->handle, entry->handle);
    if (slot) {
        store_relaxed(slot->handle, 0);
        store_relaxed(slot->record, NULL);
    }
    HASH_DEL(map->entries, entry);
    free(entry);
}

bool handle_map_insert(struct handle_map *map, uintptr_t handle, void *record) {
    struct handle_entry *entry = malloc(sizeof *entry);
    pthread_mutex_lock(&map->mutex);
    struct handle_entry *stale = entry_of(map, handle);
    if (stale)
        drop(map, stale);
    if (entry) {
        *entry = (struct handle_entry){.handle = handle, .record = record};
        HASH_ADD(hh, map->entries, handle, sizeof handle, entry);
    }
    bool inserted = entry && HASH_WAS_ADDED(entry);
    struct handle_slot *slot = inserted ? slot_holding(map, handle, 0) : NULL;
    if (slot) {
        store_relaxed(slot->record, record);
        atomic_store_explicit(&slot->handle, handle, memory_order_release);
    }
    pthread_mutex_unlock(&map->mutex);
    if (!inserted)
        free(entry);
    return inserted;
}

void handle_map_remove(struct handle_map *map, uintptr_t handle, const void *record) {
    pthread_mutex_lock(&map->mutex);
    struct handle_entry *entry = entry_of(map, handle);
    if (entry && entry->record == record)
        drop(map, entry);
    pthread_mutex_unlock(&map->mutex);
}

void handle_map_visit(struct handle_map *map, void (*visit)(void *record, void *context),
                      void *context) {
    pthread_mutex_lock(&map->mutex);
    for (struct handle_entry *entry = map->entries; entry; entry = entry->hh.next)
        visit(entry->record, context);
    pthread_mutex_unlock(&map->mutex);
}
