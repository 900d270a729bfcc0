/* Whether an epoch may open or close now, given the others on its window. */
#pragma once

#include "state/window.h"

/* A wrapper skips check_fence, check_start or check_post if the inline test above it holds. */

INLINE bool fence_overlaps_nothing(const struct window *window, bool noprecede) {
    return !load_relaxed(window->start.open) && !load_relaxed(window->post.open) &&
           !load_relaxed(window->locks.hold_count) &&
           !(noprecede && load_relaxed(window->fence) == FENCE_CONFIRMED);
}

void check_fence(struct window *window, struct callsite call, bool noprecede);

INLINE bool group_epoch_overlaps_nothing(const struct window *window) {
    return !load_relaxed(window->locks.hold_count) &&
           load_relaxed(window->fence) != FENCE_CONFIRMED;
}

/* `earlier` is what group_epoch_claim returned. */
void check_start(struct window *window, struct callsite call, struct callsite earlier);
void check_post(struct window *window, struct callsite call, struct callsite earlier);

void report_null_group(struct window *window, struct callsite call);
void report_repeated_member(struct window *window, struct callsite call, int rank);
void report_outsider(struct window *window, struct callsite call, int member, int world_rank);

/* For a complete without a start, and a wait or test without a post. */
void report_unopened(struct window *window, struct callsite call);

/* Checks a lock against fence, start and post. */
void check_lock(struct window *window, struct callsite call, int target);

/* What is done about an overlap between two threads. */
enum remedy {
    REMEDY_SERIALISED,
    REMEDY_FIXUP_OFF,
    REMEDY_CANNOT_WAIT,        /* the thread level allows no thread to wait inside MPI */
    REMEDY_BEHIND_NESTED_LOCK, /* a lock on another target keeps the library's lock_all open */
    REMEDY_UNLOCKED,           /* the lock shares an epoch for which the library took no lock */
};

void report_overlap(struct window *window, struct callsite call, int target,
                    const struct overlap *held, enum remedy remedy);

void report_unlock_without_lock(struct window *window, struct callsite call, int target);

void report_lock_type(struct window *window, struct callsite call, int lock_type);

/* For MPI_Win_free and MPI_Finalize. Returns whether no epoch is open. */
bool check_closed(struct window *window, struct callsite call);
