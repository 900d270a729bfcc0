/* Each thread's latest RMA calls, for a crash report. */
#pragma once

#include "common/calls.h"
#include "util/compiler.h"

#include <stddef.h>
#include <stdint.h>

enum { TRAIL_LENGTH = 8, NO_TARGET = -1 };

struct trail {
    const void *addresses[TRAIL_LENGTH];
    int32_t targets[TRAIL_LENGTH];
    uint16_t calls[TRAIL_LENGTH];
    uint8_t count; /* it wraps */
};

PRELOADED_THREAD_LOCAL(struct trail, own_trail);

INLINE void trail_add(enum call call, const void *address, int target) {
    size_t place = own_trail.count++ % TRAIL_LENGTH;
    own_trail.addresses[place] = address;
    own_trail.targets[place] = target;
    own_trail.calls[place] = (uint16_t)call;
}

/* For an outer wrapper, which knows better where the latest call came from. */
INLINE void trail_amend(const void *address) {
    own_trail.addresses[(uint8_t)(own_trail.count - 1) % TRAIL_LENGTH] = address;
}

/* In the wrapper itself, or what it inlines. */
#define LEAVE_TRAIL(call, target) trail_add(call, __builtin_return_address(0), target)
