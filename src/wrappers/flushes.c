/* Flushes and MPI_Win_sync. */
#include "checker/deadlock/poll_answers.h"
#include "checker/epochs/access.h"
#include "fixups/library/window.h"
#include "wrappers/window_calls.h"
#include "wrappers/wrappers.h"

INLINE int carry_out(const struct call_context *call, int target) {
    struct window *window = call->window;
    bool remotely = !INFO_OF(call)->is_local;
    if (window->inline_path != INLINE_TO_LIBRARY && window->implementation->is_synchronous)
        return window->implementation->flush(window, target, remotely);
    if (target == ALL_TARGETS)
        note_read_of(call, window->rank);
    struct activity *activity = enter_access(call, target);
    int error =
        activity_leave(activity, window->inline_path == INLINE_TO_LIBRARY
                                     ? pass_on(call)
                                     : window->implementation->flush(window, target, remotely));
    if (target == ALL_TARGETS)
        lock_table_note_grants(&window->locks);
    else
        lock_table_note_grant(&window->locks, target, remotely ? GRANT_SEEN : GRANT_PRESUMED);
    return answer_poll_if_due(call, target, error);
}

static NOINLINE int flush_with_all_checks(struct call_context *call) {
    struct window *window = window_of_call(call);
    if (!window)
        return pass_unknown(call);
    int target = ARGUMENT_OF(call, int, target);
    check_flush(window, site_of(call), target_of(target));
    if (!window_has_rank(window, target))
        return window->implementation->call_without_target(call);
    int error = MPI_SUCCESS;
    if (!lock_table_covers(&window->locks, target))
        error = refuse(window, lock_table_is_passive(&window->locks) ? MISUSE_WRONG_TARGET
                                                                     : MISUSE_WRONG_EPOCH);
    return error ? error : carry_out(call, target);
}

INLINE int flush(struct call_context *call) {
    int target = ARGUMENT_OF(call, int, target);
    note_call(call, target);
    struct window *window = peek_window_of_call(call);
    if (UNLIKELY(!window || !flush_is_in_epoch(window, call->id, target)))
        return WITH_COPY(flush_with_all_checks, call);
    return carry_out(call, target);
}

HANDLER_FOR(flush, Win_flush)

int wrap_Win_flush(int target, MPI_Win win) {
    return HANDLE_OFTEN(flush, Win_flush, target, win);
}

int wrap_Win_flush_local(int target, MPI_Win win) {
    return HANDLE(flush, Win_flush_local, target, win);
}

/* For the calls that have no target, and need a lock on any. */
INLINE int flush_all_or_sync(struct call_context *call) {
    note_call(call, NO_TARGET);
    struct window *window = window_of_call(call);
    if (UNLIKELY(!window))
        return pass_unknown(call);
    if (UNLIKELY(!lock_table_is_passive(&window->locks))) {
        check_passive(window, site_of(call));
        int error = refuse(window, call->id == CALL_Win_sync ? MISUSE_SYNC_WITHOUT_LOCK
                                                             : MISUSE_WRONG_EPOCH);
        if (error)
            return error;
    }
    return call->id == CALL_Win_sync ? window->implementation->sync(window)
                                     : carry_out(call, ALL_TARGETS);
}

int wrap_Win_flush_all(MPI_Win win) {
    return HANDLE(flush_all_or_sync, Win_flush_all, win);
}

int wrap_Win_flush_local_all(MPI_Win win) {
    return HANDLE(flush_all_or_sync, Win_flush_local_all, win);
}

int wrap_Win_sync(MPI_Win win) {
    return HANDLE(flush_all_or_sync, Win_sync, win);
}
