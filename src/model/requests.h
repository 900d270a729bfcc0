/* What the program's latest requests are waiting for.
 *
 * A cache: a newer request may push an older one out, and a wait for that is then one we cannot
 * follow. Entries are not removed on completion, since the errand of a request that has found its
 * partner proves nothing. */
#pragma once

#include "base/compiler.h"
#include "base/hash.h"
#include "model/errand.h"

#include <stdatomic.h>
#include <stdbool.h>

enum { REQUEST_BITS = 12 };

/* Word by word, since two threads' requests may meet in one entry. */
INTERNAL struct request_entry {
    _Atomic uintptr_t handle;
    _Atomic uint64_t subject;
    _Atomic uint64_t mark;
    _Atomic uint64_t envelope;
    _Atomic uint32_t origin;
} recent_requests[1 << REQUEST_BITS];

INLINE void request_note(uintptr_t handle, const struct errand *errand) {
    struct request_entry *entry = &recent_requests[hash_slot(handle, REQUEST_BITS)];
    POKE(entry->handle, handle);
    POKE(entry->subject, errand->subject);
    POKE(entry->mark, errand->mark);
    POKE(entry->envelope, (uint64_t)(uint32_t)errand->peer << 32 | (uint32_t)errand->tag);
    POKE(entry->origin, (uint32_t)errand->kind << 16 | errand->call);
}

bool request_is_known(uintptr_t handle);

/* ERRAND_UNSEEN if it is not known. */
struct errand request_recall(uintptr_t handle);
