/* Inline tests that accept the common, correct operations, which then skip the rules of
 * operation.h. A refusal proves nothing. tests/mpi/flattening fails if they accept what a rule
 * would report. */
#pragma once

#include "checker/arguments/dynamic.h"
#include "os/pages.h"
#include "state/operation.h"
#include "state/types/cache.h"

INLINE bool count_is_within(MPI_Count count, const struct datatype *type, bool is_written) {
    return (uint64_t)count - 1 <
           (uint64_t)(is_written ? load_relaxed(type->writable_count) : type->safe_count);
}

/* As a signed number, so that MAP_FAILED and MPI_IN_PLACE fail this test as NULL does. */
INLINE bool may_be_memory(const void *buffer, int64_t offset) {
    return (int64_t)((uintptr_t)buffer + (uint64_t)offset) >= LOWEST_ADDRESS;
}

/* Returns the buffer's type if the buffer suits the target; otherwise NULL. */
INLINE const struct datatype *valid_buffer_type(const struct buffer *buffer, bool is_written,
                                                const struct operation *operation,
                                                const struct datatype *target) {
    if (LIKELY(buffer->type == operation->target_type && buffer->count == operation->target_count))
        return LIKELY(may_be_memory(buffer->address, target->shape.true_lb)) &&
                       (!is_written || buffer->count <= load_relaxed(target->writable_count))
                   ? target
                   : NULL;
    const struct datatype *type = datatype_peek(buffer->type);
    if (!type || type->pattern != target->pattern ||
        !may_be_memory(buffer->address, type->shape.true_lb) ||
        !count_is_within(buffer->count, type, is_written) ||
        (operation_accumulates(operation) && type->basic != target->basic))
        return NULL;
    int64_t spare = buffer->count * type->shape.size - operation->target_count * target->shape.size;
    return (is_written ? spare >= 0 : spare <= 0) ? type : NULL;
}

INLINE uint64_t width_of(const struct datatype *type, MPI_Count count) {
    return (uint64_t)((count - 1) * type->shape.extent + type->shape.true_extent);
}

INLINE bool are_apart(const struct operation *operation, const struct datatype *origin,
                      const struct datatype *result) {
    uint64_t ahead = (uintptr_t)operation->result.address + (uint64_t)result->shape.true_lb -
                     (uintptr_t)operation->origin.address - (uint64_t)origin->shape.true_lb;
    return ahead >= width_of(origin, operation->origin.count) &&
           -ahead >= width_of(result, operation->result.count);
}

INLINE bool op_is_allowed(const struct operation *operation, const struct datatype *type) {
    if (operation->kind == COMPARE_AND_SWAP)
        return type->uses >> USE_IN_COMPARE_AND_SWAP & 1 && may_be_memory(operation->compare, 0);
    enum reduction reduction = reduction_of(operation->op);
    return type->uses >> reduction & 1 &&
           (operation->kind != ACCUMULATE || reduction != REDUCE_NO_OP) &&
           (!operation->is_fetch_and_op || datatype_is_predefined(type));
}

/* Returns the target's type if all but the displacement is in order; otherwise NULL. */
INLINE const struct datatype *valid_target_type(const struct operation *operation) {
    const struct datatype *type = datatype_peek(operation->target_type);
    bool sends = operation_sends(operation);
    bool fetches = operation_fetches(operation);
    if (UNLIKELY(!type || !count_is_within(operation->target_count, type, sends) ||
                 (operation_accumulates(operation) && !op_is_allowed(operation, type))))
        return NULL;
    const struct datatype *origin =
        sends ? valid_buffer_type(&operation->origin, false, operation, type) : type;
    const struct datatype *result =
        fetches ? valid_buffer_type(&operation->result, true, operation, type) : type;
    return LIKELY(origin && result && (!sends || !fetches || are_apart(operation, origin, result)))
               ? type
               : NULL;
}

INLINE bool is_like_target(const struct buffer *buffer, const struct operation *operation) {
    return buffer->type == operation->target_type && buffer->count == operation->target_count &&
           may_be_memory(buffer->address, 0);
}

INLINE bool has_one_type(const struct operation *operation) {
    return (!operation_sends(operation) || is_like_target(&operation->origin, operation)) &&
           (!operation_fetches(operation) || is_like_target(&operation->result, operation));
}

/* As valid_target_type, for the direct path of a shared window, which takes only one flat type
 * throughout: one whose items are a plain row of bytes. This tests the alignment, but leaves the
 * bounds to the caller. */
INLINE const struct datatype *valid_flat_type(const struct window *window,
                                              const struct operation *operation) {
    const struct datatype *type = datatype_peek(operation->target_type);
    bool sends = operation_sends(operation);
    bool fetches = operation_fetches(operation);
    if (UNLIKELY(!type || !type->flat_size || !has_one_type(operation)))
        return NULL;
    if (!operation_accumulates(operation))
        return type;
    int64_t unit = extent_of(&window->extents, operation->target)->unit;
    uint64_t last = (uint64_t)operation->target_count * type->flat_size - 1;
    uint64_t ahead = (uintptr_t)operation->result.address - (uintptr_t)operation->origin.address;
    return LIKELY(datatype_is_predefined(type) && op_is_allowed(operation, type) &&
                  !((uint64_t)operation->displacement * (uint64_t)unit & type->misalignment) &&
                  (!sends || !fetches || ahead + last > 2 * last))
               ? type
               : NULL;
}

INLINE bool is_aligned(const struct operation *operation, const struct datatype *type,
                       uint64_t at) {
    return !operation_accumulates(operation) || !((at | type->step_bits) & type->misalignment);
}

/* A dynamic window has a size of 0 and a unit of 1. */
INLINE bool target_is_in_bounds(const struct window *window, const struct operation *operation,
                                const struct datatype *type) {
    const struct extent *extent = extent_of(&window->extents, operation->target);
    if (UNLIKELY(!type || (uint64_t)operation->displacement > extent->max_safe_displacement))
        return false;
    int64_t first = operation->displacement * extent->unit + type->shape.true_lb;
    int64_t end = first + (int64_t)width_of(type, operation->target_count);
    return LIKELY(first >= 0 && is_aligned(operation, type, (uint64_t)first)) &&
           (LIKELY(end <= extent->size) || is_attached_here(window, operation->target, first, end));
}

/* For a target that is a rank of the window. */
INLINE bool arguments_are_valid(const struct window *window, const struct operation *operation) {
    return target_is_in_bounds(window, operation, valid_target_type(operation));
}
