/* Each thread's latest RMA calls. A crash report lists the last few, and together they tell which
 * buffers are still in use. */
#pragma once

#include "common/calls.h"
#include "util/compiler.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { RECENT_CALLS_LENGTH = 256, NO_TARGET = -1 };

enum buffer_role { ORIGIN_BUFFER, RESULT_BUFFER, BUFFER_ROLES };

/* Other threads may read the atomic fields. */
struct recent_call {
    uintptr_t buffers[BUFFER_ROLES]; /* the first byte of each, if it is in use; or 0 */
    _Atomic(const void *) address;
    _Atomic uintptr_t window; /* its handle */
    _Atomic uint64_t call_and_target;
};

/* Never freed: another thread goes on with that of one that has ended. */
struct recent_calls {
    _Atomic uint64_t count;
    struct recent_call *latest;
    uintptr_t
        stack_floor;   /* of its thread; the highest address if its frames are not to be checked */
    uint64_t examined; /* the count up to which `pending` holds */
    uint64_t
        pending[RECENT_CALLS_LENGTH / 64]; /* a bit for each operation that has not completed */
    _Atomic uint64_t other_waits; /* for messages and collective calls, which have no entries */
    struct recent_calls *next;
    _Atomic bool has_thread;
    struct thread_profile *profile; /* checker/profile's, or NULL */
    _Atomic(struct poll *) poll;    /* state/polls.h's, or NULL */
    bool awaits_result;             /* for that poll */
    struct recent_call calls[RECENT_CALLS_LENGTH];
};

PRELOADED_THREAD_LOCAL(struct recent_calls *, known_recent_calls);

/* Of all threads, linked by `next`. */
INTERNAL _Atomic(struct recent_calls *) all_recent_calls;

INTERNAL _Atomic bool recent_calls_are_mixed; /* there was no memory for some thread's */

COLD struct recent_calls *recent_calls_enrol(void);

INLINE struct recent_calls *own_recent_calls(void) {
    return LIKELY(known_recent_calls) ? known_recent_calls : recent_calls_enrol();
}

/* The new entry has no buffers yet. */
INLINE struct recent_call *recent_calls_add(struct recent_calls *recent, enum call call,
                                            const void *address, uintptr_t window, int target) {
    const uint64_t count = load_relaxed(recent->count);
    struct recent_call *entry = &recent->calls[count % RECENT_CALLS_LENGTH];
    entry->buffers[ORIGIN_BUFFER] = entry->buffers[RESULT_BUFFER] = 0;
    store_relaxed(entry->address, address);
    store_relaxed(entry->window, window);
    store_relaxed(entry->call_and_target, (uint64_t)(uint32_t)target << 32 | call);
    store_relaxed(recent->count, count + 1);
    return recent->latest = entry;
}

/* For when the thread's latest operation has failed, or its buffer has been reported already. */
static inline void recent_calls_drop_buffers(void) {
    struct recent_call *latest = own_recent_calls()->latest;
    if (load_relaxed(latest->address))
        latest->buffers[ORIGIN_BUFFER] = latest->buffers[RESULT_BUFFER] = 0;
}

INLINE enum call call_of_entry(const struct recent_call *entry) {
    return (enum call)(uint32_t)load_relaxed(entry->call_and_target);
}

INLINE int target_of_entry(const struct recent_call *entry) {
    return (int32_t)(load_relaxed(entry->call_and_target) >> 32);
}
