/* Each thread's latest synchronisation calls, from which a report draws its time line. A reader may
 * race with the thread, and then gets a wrong picture at worst. */
#pragma once

#include "report/symbols/callsite.h"

enum { HISTORY_LENGTH = 16 };

struct history {
    _Alignas(64) _Atomic uint64_t count;
    _Atomic uint32_t thread;
    struct past_call {
        _Atomic(const void *) address; /* NULL unless it opens an epoch */
        _Atomic uint64_t window;
        _Atomic uint64_t call_and_target;
    } calls[HISTORY_LENGTH];
};

PRELOADED_THREAD_LOCAL(struct history *, known_history);

/* False without a journal, which alone shows a time line. */
INTERNAL bool history_is_kept;

COLD struct history *history_enrol(void);

/* Whether the thread has its history, or needs none. */
INLINE bool history_is_ready(void) {
    return !history_is_kept || LIKELY(known_history);
}

INLINE void history_store(struct history *history, enum call call, const void *address,
                          uint64_t window, int target) {
    uint64_t count = load_relaxed(history->count);
    struct past_call *past = &history->calls[count % HISTORY_LENGTH];
    store_relaxed(past->address, address);
    store_relaxed(past->window, window);
    store_relaxed(past->call_and_target, (uint64_t)(uint32_t)target << 32 | call);
    store_relaxed(history->count, count + 1);
}

INLINE void history_add(enum call call, const void *address, uint64_t window, int target) {
    if (history_is_kept)
        history_store(LIKELY(known_history) ? known_history : history_enrol(), call, address,
                      window, target);
}

/* As history_add, after history_is_ready. It calls nothing. */
INLINE void history_add_when_ready(enum call call, const void *address, uint64_t window,
                                   int target) {
    if (history_is_kept)
        history_store(known_history, call, address, window, target);
}

/* The two functions below need description_borrow. Capture before anything slow, while other
 * threads are still where they were. `window` is 0 for all. */
void history_capture(uint64_t window);

/* NULL where the window has no name, or that is not known. */
typedef const char *window_namer(uint64_t window, const void *context);

/* Writes what was captured. `fingerprint` is NULL at the end of a deadlock. */
void history_write(const uint64_t *fingerprint, window_namer *name_of, const void *context);
