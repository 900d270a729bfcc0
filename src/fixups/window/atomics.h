/* One element of 1, 2, 4 or 8 aligned bytes, updated with the processor's atomic instructions.
 *
 * They are relaxed: MPI orders accumulates only on one location, which coherence gives, and
 * everything else waits for a flush or an unlock. */
#pragma once

#include "fixups/window/kernels.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct element_update {
    void *target;
    const void *origin;  /* unused by a no-op */
    const void *compare; /* NULL but for compare-and-swap */
    void *result;        /* or NULL */
    enum element element;
    enum reduction reduction;
};

INLINE bool fits_an_atomic(const void *target, size_t size) {
    return size <= sizeof(uint64_t) && (size & (size - 1)) == 0 &&
           ((uintptr_t)target & (size - 1)) == 0;
}

#define ATOMIC_UPDATE(bits)                                                                        \
    static NOINLINE __attribute__((unused)) uint##bits##_t apply_kernel_##bits(                    \
        _Atomic uint##bits##_t *target, kernel *apply, uint##bits##_t operand) {                   \
        uint##bits##_t old = load_relaxed(*target);                                                \
        uint##bits##_t new = 0;                                                                    \
        do {                                                                                       \
            new = old;                                                                             \
            apply(&new, &operand, 1);                                                              \
        } while (!atomic_compare_exchange_weak_explicit(target, &old, new, memory_order_relaxed,   \
                                                        memory_order_relaxed));                    \
        return old;                                                                                \
    }                                                                                              \
    INLINE void update_##bits(struct element_update update) {                                      \
        _Atomic uint##bits##_t *target = update.target;                                            \
        uint##bits##_t operand = 0;                                                                \
        uint##bits##_t old = 0;                                                                    \
        if (update.reduction != REDUCE_NO_OP)                                                      \
            memcpy(&operand, update.origin, sizeof operand);                                       \
        if (update.compare) {                                                                      \
            memcpy(&old, update.compare, sizeof old);                                              \
            atomic_compare_exchange_strong_explicit(target, &old, operand, memory_order_relaxed,   \
                                                    memory_order_relaxed);                         \
        } else if (update.reduction == REDUCE_SUM && element_is_integer(update.element)) {         \
            old = atomic_fetch_add_explicit(target, operand, memory_order_relaxed);                \
        } else if (update.reduction == REDUCE_REPLACE) {                                           \
            old = atomic_exchange_explicit(target, operand, memory_order_relaxed);                 \
        } else if (update.reduction == REDUCE_NO_OP) {                                             \
            old = load_relaxed(*target);                                                           \
        } else {                                                                                   \
            old = apply_kernel_##bits(target, kernels[update.element][update.reduction], operand); \
        }                                                                                          \
        if (update.result)                                                                         \
            memcpy(update.result, &old, sizeof old);                                               \
    }

ATOMIC_UPDATE(8)
ATOMIC_UPDATE(16)
ATOMIC_UPDATE(32)
ATOMIC_UPDATE(64)

INLINE void update_atomically(struct element_update update, size_t size) {
    if (LIKELY(size == sizeof(uint64_t)))
        update_64(update);
    else if (size == sizeof(uint32_t))
        update_32(update);
    else if (size == sizeof(uint16_t))
        update_16(update);
    else
        update_8(update);
}
