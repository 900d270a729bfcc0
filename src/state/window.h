/* What this process knows of one window. It knows nothing of any MPI's types or constants. */
#pragma once

#include "mpi/promise.h"
#include "report/raw_finding.h"
#include "state/frame_guards.h"
#include "state/freed_handles.h"
#include "state/locks.h"
#include "state/members.h"
#include "util/handle_map.h"

/* MPI_PROC_NULL, whose value differs between libraries, and which no invalid rank is taken for. */
#define NULL_TARGET INT64_MIN

/* A fence opens an epoch only if operations follow it. */
enum fence_state {
    FENCE_NONE,
    FENCE_SEALED, /* it asserted that none will */
    FENCE_TENTATIVE,
    FENCE_CONFIRMED,
};

/* From start to complete, or from post to wait. */
struct group_epoch {
    _Atomic bool open;
    _Atomic(const struct members *) members; /* NULL when closed, or not known */
    struct callsite opened;
    struct group_cache groups;
};

enum { BASE_MODULUS = 8 };

/* What a rank gave when the window was made. */
struct extent {
    int64_t size;
    int64_t unit;
    uint64_t max_safe_displacement; /* the highest displacement that needs no care about overflow */
    int32_t base_remainder;         /* its base, modulo BASE_MODULUS */
    int32_t no_locks;               /* an enum promise */
};

struct extents {
    struct extent *of_ranks; /* `common` where they are all the same, or not known */
    unsigned rank_mask;      /* 0 if `of_ranks` is `common` */
    bool are_known;
    struct extent common;
    enum promise any_no_locks;
    /* Since MPI_Win_set_info. */
    _Atomic bool has_new_info;
    _Atomic uint8_t own_no_locks;
    _Atomic bool own_no_locks_is_new;
};

INLINE const struct extent *extent_of(const struct extents *extents, int rank) {
    return &extents->of_ranks[(unsigned)rank & extents->rank_mask];
}

enum flavor { FLAVOR_CREATE, FLAVOR_ALLOCATE, FLAVOR_SHARED, FLAVOR_DYNAMIC };

/* Where a wrapper may carry out a correct operation itself, without the implementation's table. */
enum inline_path {
    INLINE_NOTHING,
    INLINE_TO_LIBRARY,
    INLINE_DIRECT,   /* an operation, through shared memory */
    INLINE_ONE_HOST, /* a flush and a lock too */
};

/* The one record of a window. Fields that one thread may read while another lawfully writes them
 * are atomic. */
struct window {
    uintptr_t handle;
    enum inline_path inline_path;
    const struct window_implementation *implementation;
    int size;
    int rank;
    uint64_t id;  /* the same on all its ranks; 0 if they have not agreed on one */
    uint64_t key; /* the id, or else something that no other window here has */
    const _Atomic bool *may_be_exposed; /* by another rank's post */
    _Atomic uint8_t fence;
    _Atomic bool fence_exposes;     /* no post has cancelled the fence's exposure epoch */
    _Atomic bool needs_full_checks; /* it is dynamic, on a stack, or has no_locks */
    enum flavor flavor;
    struct extents extents;
    struct group_epoch start;
    struct group_epoch post;
    struct lock_table locks;
    struct callsite fenced;
    struct callsite confirmed; /* the first operation since the fence */
    struct callsite created;
    const void *handle_at;              /* where the program was given the handle */
    _Atomic uint32_t collective_thread; /* the one that is in a collective call, or 0 */
    struct frame_guards frame_guards;
    char name[128];
    _Atomic bool has_chosen_errhandler; /* the program has set one */
    int holders;                        /* besides the wrappers, which make and delete it */

    /* The parts that other folders own. Each is NULL unless it is in use. */
    struct shared_window *shared;    /* fixups/window */
    struct workarounds *workarounds; /* fixups/library */
    void (*on_poll)(enum call call); /* likewise: for a call that reads this rank's own memory */
    struct serialiser *serialiser;   /* fixups/locks */
    struct sync_state *sync;         /* checker/matching */
    struct directory *directory;     /* checker/arguments, for a dynamic window */
    struct race_window *races;       /* checker/races */
    struct profiled_window *profile; /* checker/profile */
};

INTERNAL struct handle_map live_windows;
INTERNAL _Atomic size_t live_window_count; /* with those that are being made */
INTERNAL struct freed_handles freed_windows;

INLINE struct window *find_window(uintptr_t handle) {
    return handle_map_find(&live_windows, handle);
}

/* `id` may be 0. NULL if there is no memory. */
struct window *window_new(enum flavor flavor, struct callsite created, uint64_t id);

/* After the other folders have released their parts. */
void window_delete(struct window *window);

/* Keeps the record itself past window_delete, for an observer of MPI_Win_free. Only for the threads
 * that make and free the window. */
static inline struct window *window_hold(struct window *window) {
    window->holders++;
    return window;
}

void window_drop(struct window *window);

/* Lists another rank's segment of a shared window among the regions, if there is ample room. */
void window_list_segment(const struct window *window, uintptr_t first, int64_t size);

/* A finding on a window. It takes designated initialisers for the rest of the raw finding. */
#define WINDOW_FINDING(window, broken, site, ...)                                                  \
    (&(struct raw_finding){.rule = (broken),                                                       \
                           .call = (site),                                                         \
                           .window_name = (window)->name,                                          \
                           .window_id = (window)->key,                                             \
                           .window_created = (window)->created,                                    \
                           __VA_ARGS__})

INLINE bool window_has_rank(const struct window *window, int64_t rank) {
    return LIKELY((uint64_t)rank < (uint64_t)window->size);
}

/* No fence, start or post is in effect, so a lock cannot clash with one. */
INLINE bool window_is_inactive(const struct window *window) {
    return !(load_relaxed(window->fence) | load_relaxed(window->start.open) |
             load_relaxed(window->post.open));
}

INLINE bool window_start_covers(const struct window *window, int target) {
    /* Pairs with the release in group_epoch_set_members. */
    const struct members *group =
        atomic_load_explicit(&window->start.members, memory_order_acquire);
    return group && members_contain(group, target);
}

INLINE void window_record_fence(struct window *window, struct callsite site, bool nosucceed) {
    window->fenced = site;
    store_relaxed(window->fence_exposes, true);
    store_relaxed(window->fence, nosucceed ? FENCE_SEALED : FENCE_TENTATIVE);
}

/* An operation now would belong to the fence, and be its first. */
INLINE bool window_fence_is_unconfirmed(const struct window *window) {
    return load_relaxed(window->fence) == FENCE_TENTATIVE && !load_relaxed(window->start.open) &&
           !lock_table_is_passive(&window->locks);
}

INLINE void window_record_operation(struct window *window, struct callsite site) {
    if (!window_fence_is_unconfirmed(window))
        return;
    _Atomic bool *inside = biased_lock_enter(&window->locks.mutex, site.thread);
    if (load_relaxed(window->fence) == FENCE_TENTATIVE) {
        window->confirmed = site;
        store_relaxed(window->fence, FENCE_CONFIRMED);
    }
    biased_lock_leave(inside);
}

/* A lock or a start shows that the fence before it opened nothing. */
INLINE void window_cancel_fence(struct window *window) {
    store_relaxed(window->fence, FENCE_NONE);
}

/* Libraries ignore such a lock, so it leaves a fence as it is. */
INLINE void window_record_null_lock(struct window *window) {
    atomic_fetch_add_explicit(&window->locks.null_holds, 1, memory_order_relaxed);
}

INLINE void window_record_null_unlock(struct window *window) {
    int held = load_relaxed(window->locks.null_holds);
    while (held > 0 && !atomic_compare_exchange_weak(&window->locks.null_holds, &held, held - 1))
        continue;
}

/* Comes before the library's call, which may block: a second thread's must find it open.
 * Returns the site of the epoch that is open already, or one with no address. */
INLINE struct callsite group_epoch_claim(struct window *window, struct group_epoch *epoch,
                                         struct callsite site) {
    struct callsite earlier = {0};
    _Atomic bool *inside = biased_lock_enter(&window->locks.mutex, site.thread);
    if (UNLIKELY(load_relaxed(epoch->open))) {
        earlier = epoch->opened;
    } else {
        epoch->opened = site;
        store_relaxed(epoch->open, true);
    }
    biased_lock_leave(inside);
    return earlier;
}

INLINE void group_epoch_set_members(struct group_epoch *epoch, const struct members *members) {
    atomic_store_explicit(&epoch->members, members, memory_order_release);
}

INLINE void group_epoch_close(struct group_epoch *epoch) {
    store_relaxed(epoch->members, NULL);
    store_relaxed(epoch->open, false);
}
