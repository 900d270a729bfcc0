/* What the files of the library for rebuilt code share. */
#pragma once

#include "instrument/recorder.h"

INTERNAL struct feed feed;
INTERNAL FAST_THREAD_LOCAL struct recorder *own_recorder;

#define KEY_AT(site, traits) access_key((uintptr_t)(site), (traits) | ACCESS_IN_CALL)
#define KEY(traits) KEY_AT(__builtin_return_address(0), traits)

INLINE void note(uint64_t key, const volatile void *address, size_t size) {
    uintptr_t first = (uintptr_t)address;
    if ((size > WIDEST_ACCESS || feed_watches(&feed, first)) && own_recorder && size)
        recorder_note(&feed, own_recorder, key, first, first + size);
}

INLINE void tell(enum atomic_step step, const volatile void *address) {
    if (feed.on_atomic)
        feed.on_atomic(step, (uintptr_t)address);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FUNCTION(type, name, parameters)                                                           \
    EXPORTED type name parameters;                                                                 \
    type name parameters
#define ENTRY(type, name, parameters) FUNCTION(type, __tsan_##name, parameters)
/* NOLINTEND(bugprone-macro-parentheses) */
