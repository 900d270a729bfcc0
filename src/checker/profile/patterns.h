/* Counts the patterns of calls on a window for which the command has advice. */
#pragma once

#include "checker/profile/tables.h"
#include "state/locks.h"

/* All zeros is a new window's. */
struct patterns {
    /* Since the latest completion. */
    uint64_t operations;
    uint64_t bytes;
    uint64_t blocks;
    int target; /* of the latest operation */
    bool has_several_targets;
    bool may_have_more; /* an earlier operation or a lock may not have completed */
    bool repeats_update;
    /* Of the latest lock. */
    struct row *lock;
    uint64_t operations_in_epoch;
    bool is_exclusive;
    bool was_around_one;
    uint64_t update_bytes;
};

/* `repeats` means that the thread's previous call but for flushes came from the same place. */
INLINE void patterns_add_operation(struct patterns *window, int target, uint64_t bytes,
                                   uint64_t blocks, bool only_updates, bool repeats) {
    window->has_several_targets |= window->operations && target != window->target;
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
    window->may_have_more = is_local || (target != ALL_TARGETS &&
                                         (window->has_several_targets || target != window->target ||
                                          (window->may_have_more && !window->operations)));
    window->operations = window->bytes = window->blocks = 0;
    window->has_several_targets = false;
}

INLINE void patterns_flush(struct patterns *window, struct counts *counts, int target,
                           bool is_local) {
    counts->of[COUNT_AFTER_ONE_UPDATE] += window->operations == 1 && window->repeats_update;
    counts->of[COUNT_WITH_NOTHING_PENDING] += !window->operations && !window->may_have_more;
    counts->of[COUNT_FOR_ONE_TARGET] += target == ALL_TARGETS && window->operations &&
                                        !window->has_several_targets && !window->may_have_more;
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
    window->may_have_more = true;
}

INLINE void patterns_unlock(struct patterns *window, struct counts *counts, int target) {
    window->was_around_one = window->operations_in_epoch == 1;
    counts->of[COUNT_AROUND_ONE_OPERATION] += window->was_around_one;
    patterns_complete(window, counts, target, false);
}
