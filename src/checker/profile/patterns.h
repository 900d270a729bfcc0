/* Counts the patterns of calls on a window for which the command has advice. */
#pragma once

#include "checker/profile/tables.h"
#include "state/locks.h"

enum { PENDING_TARGETS_LISTED = 4 };

/* All zeros is a new window's. */
struct patterns {
    /* Since the latest completion. */
    uint64_t operations;
    uint64_t bytes;
    uint64_t blocks;
    int target; /* of the latest operation */
    bool repeats_update;
    /* Where an operation or a lock may not have completed. */
    bool has_unlisted_targets;
    bool awaits_all_locks;
    int pending_count;
    int pending_targets[PENDING_TARGETS_LISTED];
    /* Of the latest lock. */
    struct row *lock;
    uint64_t operations_in_epoch;
    bool is_exclusive;
    bool was_around_one;
    uint64_t update_bytes;
};

INLINE void patterns_add_pending(struct patterns *window, int target) {
    for (int i = 0; i < window->pending_count; i++)
        if (window->pending_targets[i] == target)
            return;
    if (LIKELY(window->pending_count < PENDING_TARGETS_LISTED))
        window->pending_targets[window->pending_count++] = target;
    else
        window->has_unlisted_targets = true;
}

INLINE void patterns_remove_pending(struct patterns *window, int target) {
    if (target == ALL_TARGETS) {
        window->pending_count = 0;
        window->has_unlisted_targets = window->awaits_all_locks = false;
    }
    for (int i = 0; i < window->pending_count; i++)
        if (window->pending_targets[i] == target)
            window->pending_targets[i] = window->pending_targets[--window->pending_count];
}

/* `repeats` means that the thread's previous call but for flushes came from the same place. */
INLINE void patterns_add_operation(struct patterns *window, int target, uint64_t bytes,
                                   uint64_t blocks, bool only_updates, bool repeats) {
    patterns_add_pending(window, target);
    window->awaits_all_locks = false;
    window->repeats_update =
        only_updates && repeats && bytes == window->update_bytes && bytes <= LARGEST_SMALL_UPDATE;
    window->update_bytes = bytes;
    window->target = target;
    window->operations++;
    window->operations_in_epoch++;
    window->bytes += bytes;
    window->blocks += blocks;
}

/* `target` may be ALL_TARGETS. */
INLINE void patterns_complete(struct patterns *window, struct counts *counts, int target,
                              bool is_local) {
    counts->of[COUNT_BLOCKS] += window->blocks;
    if (!is_local)
        patterns_remove_pending(window, target);
    window->operations = window->bytes = window->blocks = 0;
}

INLINE void patterns_flush(struct patterns *window, struct counts *counts, int target,
                           bool is_local) {
    counts->of[COUNT_AFTER_ONE_UPDATE] += window->operations == 1 && window->repeats_update;
    if (!window->has_unlisted_targets && !window->awaits_all_locks) {
        counts->of[COUNT_WITH_NOTHING_PENDING] += window->pending_count == 0;
        counts->of[COUNT_FOR_ONE_TARGET] +=
            target == ALL_TARGETS && window->operations && window->pending_count == 1;
    }
    patterns_complete(window, counts, target, is_local);
}

INLINE void patterns_lock(struct patterns *window, struct place *place, int target,
                          bool is_exclusive) {
    place->counts.of[COUNT_EXCLUSIVE] += is_exclusive;
    place->counts.of[COUNT_AROUND_ONE_OPERATION] += window->was_around_one;
    window->lock = place->row;
    window->target = target;
    window->is_exclusive = is_exclusive;
    window->operations_in_epoch = 0;
    if (target == ALL_TARGETS)
        window->awaits_all_locks = true;
    else
        patterns_add_pending(window, target);
}

INLINE void patterns_unlock(struct patterns *window, struct counts *counts, int target) {
    window->was_around_one = window->operations_in_epoch == 1;
    counts->of[COUNT_AROUND_ONE_OPERATION] += window->was_around_one;
    patterns_complete(window, counts, target, false);
}
