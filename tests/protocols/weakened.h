/* The shared-memory protocols, with the ordering named by $WEAKEN relaxed. */
#pragma once

#include "util/fence.h"

#include <stdlib.h>
#include <string.h>

static const char *weakened = "";

static __attribute__((constructor)) void read_weakened(void) {
    const char *name = getenv("WEAKEN");
    weakened = name ? name : "";
}

#define ORDER(name, order)                                                                         \
    (strcmp(weakened, #name) == 0 ? memory_order_relaxed : memory_order_##order)

#if defined(__SANITIZE_THREAD__)
#define UNDER_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UNDER_THREAD_SANITIZER
#endif
#endif

static inline void fence(memory_order order) {
    if (order == memory_order_relaxed)
        return;
#ifdef UNDER_THREAD_SANITIZER
    /* ThreadSanitizer ignores fences, so each becomes an equally strong access to one word. */
    static _Atomic int word;
    atomic_fetch_add_explicit(&word, 0, order);
#else
    memory_fence(order);
#endif
}
#define FENCE(order) fence(order)

#include "fixups/window/atomics.h"
#include "fixups/window/control.h"
