/* The steps that the wrappers of window calls share. Each reads the same way: find the window,
 * check the call, have the window's implementation carry it out, and record it. */
#pragma once

#include "checker/epochs/threads.h"
#include "checker/lifetime/released_buffers.h"
#include "checker/matching/matching.h"
#include "lifecycle/fatal_errors.h"
#include "report/history.h"
#include "state/thread_level.h"
#include "state/window_implementation.h"

/* Checks a thread that may have no right to make the call, and any call after MPI_Finalize. */
COLD void check_caller(enum call call);

/* Finds the window. NULL for a handle that we do not know. */
INLINE struct window *window_of_handle(MPI_Win win, enum call call) {
    if (UNLIKELY(!thread_may_call()))
        check_caller(call);
    return find_window((uintptr_t)win);
}

INLINE struct window *window_of_call(struct call_context *call) {
    if (call->window && thread_may_call())
        return call->window;
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it cannot read the table of calls */
    return call->window = window_of_handle(ARGUMENT_OF(call, MPI_Win, window), call->id);
}

/* As window_of_call, for a fast path that can fall back on that: it may give NULL for a live
 * window. */
INLINE struct window *peek_window_of_call(struct call_context *call) {
    if (UNLIKELY(!thread_may_call()))
        return NULL;
    if (call->window)
        return call->window;
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): as above */
    MPI_Win handle = ARGUMENT_OF(call, MPI_Win, window);
    return call->window = handle_map_peek(&live_windows, (uintptr_t)handle);
}

/* Checks a handle that we do not know. Returns whether it has raised MPI_ERR_WIN. */
COLD bool refuses_handle(MPI_Win win, enum call call);

/* A call on a handle that we do not know goes on, unless that was freed. */
INLINE int pass_unknown(const struct call_context *call) {
    return restore_fatal_errors(
        refuses_handle(ARGUMENT_OF(call, MPI_Win, window), call->id) ? MPI_ERR_WIN : pass_on(call));
}

INLINE int64_t target_of(int rank) {
    return rank == MPI_PROC_NULL ? NULL_TARGET : rank;
}

INLINE struct recent_call *note_call(const struct call_context *call, int target) {
    const uintptr_t made_or_freed = call->window ? call->window->handle : 0;
    return note_recent_call(call->id, caller_of(call),
                            HAS_ROLE(call, window) ? (uintptr_t)ARGUMENT_OF(call, MPI_Win, window)
                                                   : made_or_freed,
                            target);
}

/* The slow part of check_opening. */
int check_opening_fully(struct window *window, struct callsite site, int target, int assertion,
                        int allowed);

/* Before a fence, post, start or lock. `allowed` has the assertions that the call takes. Returns an
 * error that has been raised. */
INLINE int check_opening(const struct call_context *call, struct callsite site, int target,
                         int assertion, int allowed) {
    struct window *window = call->window;
    store_relaxed(note_call(call, target)->address, site.address);
    history_add(site.call, site.address, window->key, target);
    if (UNLIKELY(load_relaxed(window->needs_full_checks) | (assertion & ~allowed)))
        return check_opening_fully(window, site, target, assertion, allowed);
    return MPI_SUCCESS;
}

/* Before an unlock, complete or wait, and after a test that has succeeded. */
INLINE void note_closing(const struct call_context *call, int target) {
    note_call(call, target);
    history_add(call->id, NULL, call->window->key, target);
}

/* Around a fence, MPI_Win_set_info and MPI_Win_free. */
INLINE struct activity *enter_window_collective(struct window *window, struct callsite site,
                                                int collective) {
    if (UNLIKELY(job.thread_multiple))
        check_sole_caller(window, site);
    match_collective(window, site, collective);
    own_activity()->collectives++;
    return enter_at(IN_WINDOW_COLLECTIVE, site, window->id, ALL_TARGETS);
}

INLINE int leave_window_collective(struct window *window, struct activity *activity, int error) {
    end_sole_call(window);
    activity_leave(activity, error);
    match_messages(window->sync);
    return error;
}

/* Records a gap if the program has a window call that we do not intercept. */
void gap_for_unknown_calls(void);

/* As in struct backend. */
void before_unknown_call(const struct unknown_call *call);
