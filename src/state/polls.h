/* What a thread keeps fetching in a loop, and this process's latest compare-and-swaps. An operation
 * records none of the former, until the watchdog asks about a thread whose recent calls look like
 * such a loop. */
#pragma once

#include "report/recent_calls.h"
#include "util/hash.h"

#include <pthread.h>

struct polled_cell {
    uintptr_t window; /* its handle */
    int64_t displacement;
    int64_t value;
    int target;
    int size; /* of the value; 0 if that is not known */
};

static inline bool cells_are_in_one_place(const struct polled_cell *a,
                                          const struct polled_cell *b) {
    return a->window == b->window && a->target == b->target && a->displacement == b->displacement;
}

/* One for each thread that has been asked. Never freed. */
struct poll {
    _Atomic bool is_wanted;
    pthread_mutex_t mutex; /* for the answer, which is the next three */
    struct polled_cell cell;
    const void *site;
    enum call call;
    /* The watchdog's own. */
    uint64_t other_waits_seen;
    uint64_t calls_seen;
    uint64_t last_call_ns;
    uint64_t since_ns; /* since when `shown` has been the answer, or 0 */
    struct polled_cell shown;
    const void *shown_site;
    enum call shown_call;
};

/* The watchdog may read one while it changes, and then names no writer. */
struct swap {
    _Atomic uintptr_t window;
    _Atomic int64_t displacement;
    _Atomic int64_t value;
    _Atomic(const void *) address;
    _Atomic int target;
};

enum { SWAP_BITS = 3 };
INTERNAL struct swap latest_swaps[1 << SWAP_BITS];

INLINE void note_swap(struct polled_cell cell, const void *address) {
    struct swap *swap = &latest_swaps[hash_slot(
        cell.window + (uint64_t)cell.displacement * 4099 + (uint64_t)cell.target, SWAP_BITS)];
    store_relaxed(swap->window, cell.window);
    store_relaxed(swap->displacement, cell.displacement);
    store_relaxed(swap->value, cell.value);
    store_relaxed(swap->address, address);
    store_relaxed(swap->target, cell.target);
}

/* Of 1, 2, 4 or 8 bytes; 0 for another size. */
INLINE int64_t integer_at(const void *bytes, int64_t size) {
    typedef int16_t __attribute__((aligned(1), may_alias)) any_int16;
    typedef int32_t __attribute__((aligned(1), may_alias)) any_int32;
    typedef int64_t __attribute__((aligned(1), may_alias)) any_int64;
    return size == 4   ? *(const any_int32 *)bytes
           : size == 8 ? *(const any_int64 *)bytes
           : size == 2 ? *(const any_int16 *)bytes
           : size == 1 ? *(const uint8_t *)bytes
                       : 0;
}
