#include "model/graveyard.h"

void graveyard_bury(struct graveyard *graveyard, uintptr_t handle, struct grave grave) {
    size_t slot = hash_slot(handle, GRAVE_BITS);
    pthread_mutex_lock(&graveyard->mutex);
    graveyard->graves[slot] = grave;
    POKE(graveyard->handles[slot], handle);
    pthread_mutex_unlock(&graveyard->mutex);
}

void graveyard_forget(struct graveyard *graveyard, uintptr_t handle) {
    _Atomic uintptr_t *buried = &graveyard->handles[hash_slot(handle, GRAVE_BITS)];
    if (PEEK(*buried) == handle)
        POKE(*buried, 0);
}

bool graveyard_find(struct graveyard *graveyard, uintptr_t handle, struct grave *grave) {
    size_t slot = hash_slot(handle, GRAVE_BITS);
    if (!handle || PEEK(graveyard->handles[slot]) != handle)
        return false;
    pthread_mutex_lock(&graveyard->mutex);
    bool is_there = PEEK(graveyard->handles[slot]) == handle;
    *grave = graveyard->graves[slot];
    pthread_mutex_unlock(&graveyard->mutex);
    return is_there;
}
