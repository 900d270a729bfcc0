/* Every wrapper reads the same way: find the window, check, carry out, record. A call on a handle
 * that we do not know goes on, unless that was freed. */
#pragma once

#include "checker/arguments/directory.h"
#include "checker/matching/matching.h"
#include "checker/observer.h"
#include "common/old_lists.h"
#include "fixups/library/post_tokens.h"
#include "fixups/library/workarounds.h"
#include "fixups/locks/serialiser.h"
#include "fixups/window/sync.h"
#include "mpi/job.h"
#include "report/history.h"
#include "report/recent_calls.h"
#include "state/groups.h"
#include "state/thread_level.h"
#include "state/window.h"
#include "util/handle_map.h"
#include "util/words.h"
#include "wrappers/admission.h"
#include "wrappers/error_handlers.h"

#define DECLARE_TYPED(name, ...) __typeof__(PMPI_##name) wrap_##name;
#define DECLARE_WORDS(name, arity, ...) word wrap_##name(PARAMETERS(arity));
CALL_TABLE(DECLARE_TYPED, DECLARE_WORDS, SKIP_ROW)

enum { NO_RANK = INT32_MIN };

/* A window's model, with the fixups that serve it. */
struct guarded {
    struct shared_window *shared; /* NULL if the library serves it alone */
    MPI_Win handle;
    int stalling_rank; /* its own, if polling that may stall the library; or else NO_RANK */
    bool serialised;
    _Atomic bool has_told_of_obstacle;
    struct window model;
    struct sync_state *sync; /* NULL if it is not compared with other ranks' */
    bool lists_regions;      /* it is dynamic, and its ranks can read each other's */
    struct directory directory;
    struct post_tokens tokens;
    struct realignment *realignment; /* NULL if the library has the program's own arguments */
    struct serialiser serialiser;
    struct group_cache start_groups;
    struct group_cache post_groups;
};

INTERNAL struct handle_map live_windows;

INLINE struct guarded *find_window(MPI_Win win) {
    return handle_map_find(&live_windows, (uintptr_t)win);
}

/* The first step of a wrapper. */
INLINE struct guarded *admit(MPI_Win win, enum call call) {
    if (UNLIKELY(!caller_is_trusted()))
        check_caller(call);
    return find_window(win);
}

/* The same for a fast path that has a slower one to fall back on: may be NULL for a live window. */
INLINE struct guarded *peek_window(MPI_Win win) {
    return LIKELY(caller_is_trusted()) ? handle_map_peek(&live_windows, (uintptr_t)win) : NULL;
}

INLINE int64_t target_of(int rank) {
    return rank == MPI_PROC_NULL ? NULL_TARGET : rank;
}

/* For a call that the library may hold up until its epoch is granted. */
INLINE struct activity *enter_access(const struct guarded *window, enum call call, int target) {
    return enter_call(IN_ACCESS, call, window->model.id, target);
}

/* Before a fence, post, start or lock. Returns an error that has been raised. */
INLINE int check_opening(struct guarded *window, struct callsite call, int target, int assertion,
                         int allowed) {
    recent_calls_add(call.call, call.address, target);
    history_add(call.call, call.address, window->model.key, target);
    if (UNLIKELY(load_relaxed(window->model.needs_care) | (assertion & ~allowed)))
        return take_care(window, call, target, assertion, allowed);
    return MPI_SUCCESS;
}

/* Before an unlock, complete or wait, and after a test that has succeeded. */
INLINE void note_closing(const struct guarded *window, enum call call, int target) {
    RECORD_CALL(call, target);
    history_add(call, NULL, window->model.key, target);
}

/* Before a call that the library has, and that reads from `target`. */
INLINE void keep_poller_going(const struct guarded *window, enum call call, int target) {
    if (UNLIKELY(target == window->stalling_rank))
        work_around_stall(call);
}

/* Then only its locks, starts, waits and fences ever block. */
INLINE bool is_all_ours(const struct guarded *window) {
    return window->shared && !window->shared->spans_hosts;
}

/* Whether a call in the wrong epoch must raise MPI_ERR_RMA_SYNC, as it would on the library's own
 * shared window. Open MPI's keeps no track of epochs, and carries such calls out. */
INLINE bool refuses_misuse(const struct guarded *window) {
    return is_all_ours(window) && !library_is_open_mpi();
}

INLINE int flush_window(const struct guarded *window, int target, bool remotely) {
    return window->shared ? shared_flush(window->shared, target, remotely)
                          : next_flush(window->handle, target, remotely);
}

/* What a shared window answers to a lock, unlock or flush of something that is not one of its
 * ranks. */
INLINE int answer_for_no_rank(const struct guarded *window, int target) {
    return target == MPI_PROC_NULL ? MPI_SUCCESS : raise_on_window(window->handle, MPI_ERR_RANK);
}

/* Open MPI makes MPI_Sendrecv_replace of a PMPI_Sendrecv, which must not count again. */
INLINE bool is_librarys_own(enum call call) {
    union current outer = activity_current(own_activity());
    return UNLIKELY(outer.wait_kind != IDLE) && outer.call == CALL_Sendrecv_replace &&
           call == CALL_Sendrecv;
}

/* Called by one wrapper file for another. */
void install_serialiser(struct guarded *window);
/* For the origins of a dynamic window, before its fence or post and after its wait. */
void note_progress(struct guarded *window, int fences, bool is_posted);

void correct_fortran_attribute(const void *win, const void *key, void *value);
