#include "state/freed_handles.h"

/* -1 if it has none. */
static int slot_of(const struct graveyard *graveyard, uintptr_t handle) {
    int first = (int)hash_slot(handle, ROW_BITS) * GRAVES_IN_ROW;
    for (int slot = first; slot < first + GRAVES_IN_ROW; slot++)
        if (PEEK(graveyard->handles[slot]) == handle)
            return slot;
    return -1;
}

void graveyard_bury(struct graveyard *graveyard, uintptr_t handle, struct grave grave) {
    pthread_mutex_lock(&graveyard->mutex);
    int row = (int)hash_slot(handle, ROW_BITS);
    int slot = slot_of(graveyard, handle);
    if (slot < 0)
        slot = row * GRAVES_IN_ROW + graveyard->turns[row]++ % GRAVES_IN_ROW;
    graveyard->graves[slot] = grave;
    POKE(graveyard->handles[slot], handle);
    pthread_mutex_unlock(&graveyard->mutex);
}

void graveyard_forget(struct graveyard *graveyard, uintptr_t handle) {
    int slot = slot_of(graveyard, handle);
    if (slot >= 0)
        POKE(graveyard->handles[slot], 0);
}

bool graveyard_find(struct graveyard *graveyard, uintptr_t handle, struct grave *grave) {
    pthread_mutex_lock(&graveyard->mutex);
    int slot = handle ? slot_of(graveyard, handle) : -1;
    if (slot >= 0)
        *grave = graveyard->graves[slot];
    pthread_mutex_unlock(&graveyard->mutex);
    return slot >= 0;
}
