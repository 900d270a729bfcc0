/* The implementation of a served window whose ranks are all on one host. The library allocates the
 * memory; operations and synchronisation are ours. */
#pragma once

#include "fixups/window/window.h"

/* As implementation_create, once shared_prepare has given the window its `shared`. */
int one_host_create(struct call_context *call, const struct window_request *request);

/* The steps that wrappers take themselves, for INLINE_ONE_HOST. */

/* Whether some operations may have gone to the library; see delegation.h. */
INLINE bool has_delegated(const struct window *window) {
    return atomic_load_explicit(&window->shared->has_library_epoch, memory_order_acquire);
}

/* False if it would have to wait. */
INLINE bool try_lock_segment(struct segment *segment, bool exclusive, bool nocheck) {
    if (nocheck)
        observe_direct_access();
    else if (UNLIKELY(!fair_lock_try(segment->lock, exclusive)))
        return false;
    segment->held = nocheck ? LOCK_UNCHECKED : exclusive ? LOCK_EXCLUSIVE : LOCK_SHARED;
    return true;
}

INLINE void unlock_segment(struct segment *segment) {
    if (segment->held != LOCK_UNCHECKED)
        fair_lock_release(segment->lock, segment->held == LOCK_EXCLUSIVE);
}
