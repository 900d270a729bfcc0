/* Operations on a shared window: directly where that is right, or else through the library. */
#pragma once

#include "fixups/shared/atomics.h"
#include "fixups/shared/window.h"
#include "model/operation.h"

/* Across hosts every accumulate goes through the library, whose atomics know nothing of ours. */
INLINE bool shared_goes_directly(const struct shared_window *shared,
                                 const struct operation *operation) {
    if (operation->kind == PUT || operation->kind == GET)
        return shared->segments[operation->target].base != NULL;
    return !shared->spans_hosts;
}

/* For one that is described, inside its bounds and not empty. Returns an MPI error code. */
int shared_perform(struct shared_window *shared, const struct operation *operation,
                   struct transfer *transfer);

INLINE MPI_Aint shared_library_displacement(const struct shared_window *shared,
                                            const struct operation *operation) {
    const struct segment *segment = &shared->segments[operation->target];
    return operation->displacement * segment->unit + segment->lead;
}

INLINE void move_bytes(void *to, const void *from, size_t bytes) {
    if (bytes == sizeof(uint64_t))
        memmove(to, from, sizeof(uint64_t));
    else if (bytes == sizeof(uint32_t))
        memmove(to, from, sizeof(uint32_t));
    else
        memmove(to, from, bytes);
}

INLINE bool is_like_target(const struct buffer *buffer, const struct operation *operation) {
    return buffer->type == operation->target_type && buffer->count == operation->target_count &&
           buffer->address;
}

/* Where the operation's bytes start, if they are all inside the segment. */
INLINE char *reach(const struct segment *segment, const struct operation *operation, size_t size,
                   size_t *bytes) {
    size_t at = 0;
    size_t end = 0;
    if (UNLIKELY(
            __builtin_mul_overflow((size_t)operation->target_count, size, bytes) ||
            __builtin_mul_overflow((size_t)operation->displacement, (size_t)segment->unit, &at) ||
            __builtin_add_overflow(at, *bytes, &end) || end > (size_t)segment->size))
        return NULL;
    return segment->base + at;
}

INLINE bool try_small_update(struct shared_window *shared, const struct operation *operation,
                             const struct predefined *type, char *target) {
    enum reduction reduction =
        operation->kind == COMPARE_AND_SWAP ? REDUCE_REPLACE : reduction_of(operation->op);
    bool is_defined = reduction == REDUCE_REPLACE ||
                      (reduction == REDUCE_NO_OP && operation->kind == GET_ACCUMULATE) ||
                      (reduction < REDUCTIONS && kernels[type->element][reduction]);
    if (operation->target_count != 1 || !is_defined || !fits_an_atomic(target, type->flat_size) ||
        (operation->kind == COMPARE_AND_SWAP && !operation->compare) ||
        !small_update_begin(shared->own_announcement, shared->segments[operation->target].bulk,
                            operation->target))
        return false;
    update_atomically((struct element_update){target, operation->origin.address, operation->compare,
                                              operation->result.address, type->element, reduction},
                      type->flat_size);
    small_update_end(shared->own_announcement);
    return true;
}

/* The common case, start to finish: one predefined type throughout, and nothing wrong. If it says
 * false it has done nothing. */
INLINE bool shared_try(struct shared_window *shared, const struct operation *operation) {
    const struct predefined *type =
        handle_map_peek(&predefined_types, (uintptr_t)operation->target_type);
    if (UNLIKELY(!type || !type->flat_size || !shared_goes_directly(shared, operation) ||
                 (operation_sends(operation) && !is_like_target(&operation->origin, operation)) ||
                 (operation_fetches(operation) && !is_like_target(&operation->result, operation))))
        return false;
    size_t bytes = 0;
    char *target = reach(&shared->segments[operation->target], operation, type->flat_size, &bytes);
    if (UNLIKELY(!target))
        return false;
    if (operation->kind == PUT)
        move_bytes(target, operation->origin.address, bytes);
    else if (operation->kind == GET)
        move_bytes(operation->result.address, target, bytes);
    else
        return try_small_update(shared, operation, type, target);
    return true;
}
