/* Operations on a shared window: directly where that is right, or else through the library. */
#pragma once

#include "fixups/window/atomics.h"
#include "fixups/window/window.h"
#include "state/operation.h"

/* Across hosts every accumulate goes through the library, whose atomics know nothing of ours. */
INLINE bool shared_can_go_directly(const struct shared_window *shared,
                                   const struct operation *operation) {
    if (operation->kind == PUT || operation->kind == GET)
        return segment_is_here(&shared->segments[operation->target]);
    return !shared->spans_hosts;
}

/* As shared_can_go_directly, and no object has been loaded that may stand in the way; see
 * delegation.h. */
INLINE bool is_known_to_go_directly(const struct shared_window *shared,
                                    const struct operation *operation) {
    return load_relaxed(*shared->load_count) ==
           (operation_accumulates(operation)
                ? load_relaxed(shared->direct_updates_at)
                : load_relaxed(shared->segments[operation->target].direct_copies_at));
}

/* The next two functions need an operation that shared_validate has accepted. */

/* Whether the operation is atomic, with datatypes that the standard forbids and some libraries
 * accept. */
bool shared_doubts_types(const struct operation *operation, const struct transfer *transfer);

/* Returns an MPI error code. */
int shared_perform(struct shared_window *shared, const struct operation *operation,
                   struct transfer *transfer);

INLINE void move_bytes(void *to, const void *from, size_t bytes) {
    if (bytes == sizeof(uint64_t))
        memmove(to, from, sizeof(uint64_t));
    else if (bytes == sizeof(uint32_t))
        memmove(to, from, sizeof(uint32_t));
    else if (bytes < MANY_BYTES)
        memmove(to, from, bytes);
    else
        move_many_bytes(to, from, bytes);
}

/* Whether all of the operation's bytes are inside the segment. */
INLINE bool reach(const struct segment *segment, const struct operation *operation, size_t size,
                  size_t *at, size_t *bytes) {
    int64_t length = 0;
    int64_t first = 0;
    if (__builtin_mul_overflow(operation->target_count, (int64_t)size, &length) ||
        __builtin_mul_overflow(operation->displacement, segment->unit, &first))
        return false;
    *at = (size_t)first;
    *bytes = (size_t)length;
    return (first | length) >= 0 && *at + *bytes <= (size_t)segment->size;
}

/* A row of elements of one flat type, which no atomic covers. */
void update_in_bulk(struct shared_window *shared, int target, const struct element_update *update,
                    size_t count, size_t bytes);

struct place {
    char *target;
    size_t bytes;
};

INLINE enum reduction reduction_for(const struct operation *operation) {
    return operation->kind == COMPARE_AND_SWAP ? REDUCE_REPLACE : reduction_of(operation->op);
}

INLINE bool try_update(struct shared_window *shared, const struct operation *operation,
                       const struct datatype *type, char *target, size_t bytes) {
    const struct element_update update = {target,
                                          operation->origin.address,
                                          operation->compare,
                                          operation->result.address,
                                          type->sure_element,
                                          reduction_for(operation)};
    if (operation->target_count == 1 && fits_an_atomic(target, bytes) &&
        small_update_begin(shared->own_announcement, shared->segments[operation->target].bulk,
                           operation->target)) {
        update_atomically(update, bytes);
        small_update_end(shared->own_announcement);
        return true;
    }
    if (operation->kind == COMPARE_AND_SWAP)
        return false;
    struct element_update row = update; /* so that `update` can stay in registers */
    update_in_bulk(shared, operation->target, &row, (size_t)operation->target_count, bytes);
    return true;
}

/* The next two do the common case: one flat type throughout. `type` is the target's, and all but
 * the bounds has been found in order. The first is false for an operation that needs
 * shared_perform. */
INLINE bool shared_locate(const struct shared_window *shared, const struct operation *operation,
                          const struct datatype *type, struct place *place) {
    const struct segment *segment = &shared->segments[operation->target];
    size_t at = 0;
    if (UNLIKELY(!reach(segment, operation, type->flat_size, &at, &place->bytes)))
        return false;
    place->target = (char *)((uintptr_t)segment->base + at);
    if (!operation_accumulates(operation))
        return true;
    enum reduction reduction = reduction_for(operation);
    return LIKELY(kernels[type->sure_element][reduction] || reduction == REDUCE_REPLACE ||
                  reduction == REDUCE_NO_OP);
}

/* False only for a compare-and-swap that needs shared_perform after all. */
INLINE bool shared_move(struct shared_window *shared, const struct operation *operation,
                        const struct datatype *type, struct place place) {
    if (operation->kind == PUT)
        move_bytes(place.target, operation->origin.address, place.bytes);
    else if (operation->kind == GET)
        move_bytes(operation->result.address, place.target, place.bytes);
    else
        return try_update(shared, operation, type, place.target, place.bytes);
    return true;
}

/* A valid put, get or accumulate that is inside its segment, by its type maps. False if it needs
 * shared_perform. */
bool shared_try_maps(struct shared_window *shared, const struct operation *operation);

/* Whether its target type is flat, and it is inside a segment on another host. `type` may be NULL.
 */
INLINE bool shared_is_far(const struct shared_window *shared, const struct operation *operation,
                          const struct datatype *type) {
    const struct segment *segment = &shared->segments[operation->target];
    size_t at = 0;
    size_t bytes = 0;
    return type && type->flat_size && !segment_is_here(segment) &&
           reach(segment, operation, type->flat_size, &at, &bytes);
}
