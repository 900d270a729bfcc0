/* What the race detector keeps of a window. Needs the race lock. */
#pragma once

#include "checker/observer.h"
#include "checker/races/core/flag_set.h"
#include "checker/races/core/window_copy.h"
#include "checker/races/state.h"
#include "mpi/rank_map.h"
#include "state/window_implementation.h"

/* An access that has been issued, and has not completed. */
struct pending {
    struct address_range bytes;
    struct site_code site;
    uint64_t issued;
    tick issue_time;
    uint64_t checksum;
    struct clock_snapshot *issue_clock; /* NULL once it has completed */
    struct thread_state *issuer;
    uint32_t thread;
    uint16_t phase;
    uint16_t traits;
    uint8_t kind;
    uint8_t epoch;
    uint8_t reduction;
    uint8_t element;
    bool is_requested;
    bool is_in_window; /* a buffer that lies in this rank's window memory */
};

/* In the order of issue. */
struct pending_list {
    struct pending *items;
    size_t count;
    size_t room;
    size_t completed;
};

/* The end of a lock epoch, for the next thread to be compared with. */
struct epoch_end {
    struct callsite opened;
    uint16_t clock_index;
    tick time;
};

struct race_lock {
    unsigned holds;
    struct callsite opened;
    struct pending epoch;
    struct epoch_end last;
};

enum { FLAGS_KEPT = 4 };

/* Bytes that may be a flag. */
struct flag {
    struct address_range bytes;
    uint64_t step; /* from key to key; 0 if the bytes are too many, or have gaps */
};

struct target {
    struct target *prev, *next; /* in its window's `known` */
    int rank;
    int world_rank;
    int node_rank;
    struct pending_list until_local; /* buffers, and whatever fetches */
    struct pending_list until_remote;
    bool has_fetches;
    uint64_t flushed_locally_at;
    tick *completed; /* of operations whose issue another thread may know of; or NULL */

    struct race_lock lock;
    bool is_locked_by_all;
    bool needs_grant;               /* the library may not have the lock yet */
    bool has_requested_lock;        /* for the lock, by an operation whose request has ended */
    struct clock_snapshot *granted; /* what the lock or the post adds to each access's; or NULL */
    uint32_t exposure;
    uint32_t posts_unread;
    bool has_lost_post;

    /* What its pending fetches read. With too many, any flag may be among them. */
    unsigned flag_count;
    struct flag flags[FLAGS_KEPT];
    bool fetches_stores; /* a pending fetch may read a flag */

    /* Flags that this process may reset, though their writer has not flushed yet. */
    struct flag_set fetched_flags;
    struct flag_set polled_flags; /* by the program's loads */
};

struct race_window {
    struct window *common; /* held, so it outlasts MPI_Win_free */
    struct rank_map rank_map;
    bool spans_hosts;
    bool has_same_op;
    unsigned lacking_orders; /* traits for its accumulates */
    bool was_synced;
    bool is_in_use; /* from the end of its creation to the start of MPI_Win_free */
    bool is_polled; /* as a sampled load has shown */
    bool starts_unchecked;
    struct race_subject subject;
    uint64_t *bases;
    struct target **targets;         /* made on first use */
    struct target *known;            /* those that have been made, oldest first */
    struct address_range memory;     /* this rank's, unless the window is dynamic */
    struct race_window *prev, *next; /* in race_windows */
    struct race_window *next_being_freed;

    struct race_lock all;
    unsigned lock_alls;
    uint32_t posts;
    int *origins; /* of the open exposure epoch */
    int origin_count;
    struct pending noput;
    struct window_copy copy;
    struct watched_range *watched;
    struct guard_zone *guard_zones;

    /* For hints. */
    int last_flushed; /* the latest target of a flush that had nothing pending there */
    uint64_t last_flushed_at;
    struct address_range last_got;
    int last_got_from;
    tick last_got_round;
    uint32_t last_got_stack;
};

INTERNAL struct race_window *race_windows; /* oldest first */
INTERNAL struct handle_map race_windows_by_id;

/* NULL if the call has no window, or races are not looked for on it. */
INLINE struct race_window *race_window_of(const struct call_context *call) {
    return call->window ? call->window->races : NULL;
}

INLINE bool is_shared(const struct race_window *window) {
    return window->common->flavor == FLAVOR_SHARED;
}

COLD struct target *target_make(struct race_window *window, int rank);

/* NULL if there is no memory. */
INLINE struct target *target_in(struct race_window *window, int rank) {
    return LIKELY(window->targets[rank]) ? window->targets[rank] : target_make(window, rank);
}

/* Goes through the target `rank` if it has been made, or for ALL_TARGETS through all that have. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `name` */
#define FOR_TARGETS(name, window, rank)                                                            \
    for (struct target *name = (rank) == ALL_TARGETS ? (window)->known : (window)->targets[rank];  \
         name; name = (rank) == ALL_TARGETS ? name->next : NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* These two are about the lock epoch on the target. */
INLINE bool is_checked(const struct target *target) {
    return !(target->lock.epoch.traits & ASSERTS);
}

INLINE bool is_exclusive(const struct target *target) {
    return target->lock.epoch.kind == RECORD_EXCLUSIVE_LOCK;
}

INLINE bool has_pending(const struct target *target) {
    return target->until_local.count || target->until_remote.count;
}

/* The calls on a window that clocks are sent with. */
enum window_tag { TAG_POST = INT32_MIN, TAG_COMPLETE, TAG_CLOCK_EXCHANGE };
