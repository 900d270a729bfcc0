/* Each thread's latest RMA calls, for a crash report. */
#pragma once

#include "common/calls.h"
#include "util/compiler.h"

#include <stddef.h>
#include <stdint.h>

enum { RECENT_CALLS_LENGTH = 8, NO_TARGET = -1 };

struct recent_calls {
    const void *addresses[RECENT_CALLS_LENGTH];
    int32_t targets[RECENT_CALLS_LENGTH];
    uint16_t calls[RECENT_CALLS_LENGTH];
    uint8_t count; /* wraps around */
};

PRELOADED_THREAD_LOCAL(struct recent_calls, own_recent_calls);

INLINE void recent_calls_add(enum call call, const void *address, int target) {
    size_t place = own_recent_calls.count++ % RECENT_CALLS_LENGTH;
    own_recent_calls.addresses[place] = address;
    own_recent_calls.targets[place] = target;
    own_recent_calls.calls[place] = (uint16_t)call;
}
