/* Flushes and MPI_Win_sync. */
#include "checker/access.h"
#include "wrappers/wrappers.h"

INLINE int carry_out(struct guarded *window, int target, enum call call) {
    bool remotely = call == CALL_Win_flush || call == CALL_Win_flush_all;
    if (is_all_ours(window))
        return shared_flush(window->shared, target, remotely);
    if (call == CALL_Win_flush_all || call == CALL_Win_flush_local_all)
        keep_poller_going(window, call, window->model.rank);
    struct activity *activity = enter_access(window, call, target);
    int error = activity_leave(activity, flush_window(window, target, remotely));
    if (target == ALL_TARGETS)
        lock_table_note_grants(&window->model.locks);
    else
        lock_table_note_grant(&window->model.locks, target, remotely ? GRANT_SEEN : GRANT_LIKELY);
    return error;
}

static NOINLINE int examine_flush(int target, MPI_Win win, enum call call) {
    bool remotely = call == CALL_Win_flush;
    struct guarded *window = admit(win, call);
    if (!window && refuses_handle(win, call))
        return verdict_unguard_comms(MPI_ERR_WIN);
    if (window)
        check_flush(&window->model, CALLSITE(call), target_of(target));
    if (window && window_has_rank(&window->model, target))
        return carry_out(window, target, call);
    if (window && window->shared)
        return answer_for_no_rank(window, target);
    return verdict_unguard_comms(
        (remotely ? onward.Win_flush : onward.Win_flush_local)(target, win));
}

INLINE int flush_one(int target, MPI_Win win, enum call call) {
    LEAVE_TRAIL(call, target);
    struct guarded *window = peek_window(win);
    if (UNLIKELY(!window || !flush_is_routine(&window->model, target)))
        return examine_flush(target, win, call);
    return carry_out(window, target, call);
}

int wrap_Win_flush(int target, MPI_Win win) {
    return flush_one(target, win, CALL_Win_flush);
}

int wrap_Win_flush_local(int target, MPI_Win win) {
    return flush_one(target, win, CALL_Win_flush_local);
}

INLINE struct guarded *check_any_lock(MPI_Win win, enum call call) {
    LEAVE_TRAIL(call, NO_TARGET);
    struct guarded *window = admit(win, call);
    if (UNLIKELY(window && !lock_table_is_passive(&window->model.locks)))
        check_passive(&window->model, CALLSITE(call));
    return window;
}

int wrap_Win_flush_all(MPI_Win win) {
    struct guarded *window = check_any_lock(win, CALL_Win_flush_all);
    return window ? carry_out(window, ALL_TARGETS, CALL_Win_flush_all)
                  : PASS_UNKNOWN(Win_flush_all, win, (win));
}

int wrap_Win_flush_local_all(MPI_Win win) {
    struct guarded *window = check_any_lock(win, CALL_Win_flush_local_all);
    return window ? carry_out(window, ALL_TARGETS, CALL_Win_flush_local_all)
                  : PASS_UNKNOWN(Win_flush_local_all, win, (win));
}

int wrap_Win_sync(MPI_Win win) {
    const struct guarded *window = check_any_lock(win, CALL_Win_sync);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_sync, win, (win));
    if (window->shared)
        return shared_sync(window->shared);
    keep_poller_going(window, CALL_Win_sync, window->model.rank);
    return onward.Win_sync(win);
}
