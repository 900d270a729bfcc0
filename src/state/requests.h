/* What the program's latest requests are waiting for. A cache: a newer request may push an older
 * one out, and a wait for that is then one that we cannot follow. */
#pragma once

#include "state/wait_dependency.h"
#include "util/compiler.h"
#include "util/hash.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { REQUEST_BITS = 12 };

/* Two threads' requests may meet in one entry, which `check` then gives away. */
INTERNAL struct request_entry {
    _Alignas(64) _Atomic uintptr_t handle;
    _Atomic uint64_t subject;
    _Atomic uint64_t mark;
    _Atomic uint64_t envelope;
    _Atomic uint64_t origin;
    _Atomic uint64_t senders;
    _Atomic uint64_t check;
} recent_requests[1 << REQUEST_BITS];

/* For a wildcard receive: its communicator's rank r is world rank first + r * stride. */
struct senders {
    int32_t first;
    int32_t stride; /* 0 if it is not so simple */
};

/* Of its two places, the one that it has, or else one that is free, or else the first. */
INLINE struct request_entry *request_entry(uintptr_t handle) {
    size_t slot = hash_slot(handle, REQUEST_BITS);
    uintptr_t in_first = load_relaxed(recent_requests[slot].handle);
    if (LIKELY(in_first == handle))
        return &recent_requests[slot];
    uintptr_t in_second = load_relaxed(recent_requests[slot ^ 1].handle);
    return &recent_requests[UNLIKELY(in_second == handle || (in_first && !in_second)) ? slot ^ 1
                                                                                      : slot];
}

INLINE uint64_t two_halves(int32_t high, int32_t low) {
    return (uint64_t)(uint32_t)high << 32 | (uint32_t)low;
}

INLINE void request_note_from(uintptr_t handle, const struct wait_dependency *dependency,
                              struct senders from) {
    struct request_entry *entry = request_entry(handle);
    uint64_t envelope = two_halves(dependency->peer, dependency->tag);
    uint64_t origin = two_halves(dependency->kind, dependency->call);
    uint64_t senders = two_halves(from.first, from.stride);
    store_relaxed(entry->handle, handle);
    store_relaxed(entry->subject, dependency->subject);
    store_relaxed(entry->mark, dependency->mark);
    store_relaxed(entry->envelope, envelope);
    store_relaxed(entry->origin, origin);
    store_relaxed(entry->senders, senders);
    store_relaxed(entry->check,
                  handle + dependency->subject + dependency->mark + envelope + origin + senders);
}

INLINE void request_note(uintptr_t handle, const struct wait_dependency *dependency) {
    request_note_from(handle, dependency, (struct senders){0});
}

/* Once the library has taken the handle back, since a call that we do not see may get it next. */
INLINE void request_forget(uintptr_t handle) {
    struct request_entry *entry = request_entry(handle);
    if (load_relaxed(entry->handle) == handle)
        store_relaxed(entry->handle, 0);
}

struct recollection {
    struct wait_dependency dependency; /* DEPENDENCY_UNSEEN unless it is known */
    struct senders senders;
    bool is_known;
};

INLINE struct recollection request_recall(uintptr_t handle) {
    const struct request_entry *entry = request_entry(handle);
    uint64_t subject = load_relaxed(entry->subject);
    uint64_t mark = load_relaxed(entry->mark);
    uint64_t envelope = load_relaxed(entry->envelope);
    uint64_t origin = load_relaxed(entry->origin);
    uint64_t senders = load_relaxed(entry->senders);
    if (load_relaxed(entry->handle) != handle ||
        load_relaxed(entry->check) != handle + subject + mark + envelope + origin + senders)
        return (struct recollection){0};
    return (struct recollection){{subject, mark, (int32_t)(envelope >> 32), (int32_t)envelope,
                                  (uint16_t)(origin >> 32), (uint16_t)origin},
                                 {(int32_t)(senders >> 32), (int32_t)senders},
                                 true};
}
