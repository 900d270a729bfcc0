/* All the rules on an operation's arguments. Operations that fast_path.h accepts skip them. */
#pragma once

#include "state/operation.h"
#include "state/window.h"

/* Returns the error class to refuse the operation with, or MPI_SUCCESS. `skips_fast_path` is for a
 * caller whose own fast path has refused the operation. */
int check_operation_arguments(struct window *window, struct callsite call,
                              const struct operation *operation, bool skips_fast_path);

/* A direct-mapped cache of the return addresses for which caller_was_seen is true. */
INTERNAL _Atomic(const void *) seen_caller_cache[1 << SITE_CACHE_BITS];

INLINE bool caller_is_cached(const void *address) {
    return load_relaxed(seen_caller_cache[hash_low_half((uintptr_t)address, SITE_CACHE_BITS)]) ==
           address;
}

bool caller_was_seen_slowly(enum call call, const void *address);

/* From any thread: makes the next call from there count as the first. */
void forget_caller(const void *address);

/* Asked once the fast path has accepted an operation's arguments. For each return address it is
 * false up to the first call that moves data, and registers it then. Only the kernel can tell
 * whether a buffer is mapped, and that is too slow to ask for any later call from that place. */
INLINE bool caller_was_seen(enum call call, const void *address, MPI_Count count) {
    return LIKELY(caller_is_cached(address)) ||
           (count > 0 && caller_was_seen_slowly(call, address));
}
