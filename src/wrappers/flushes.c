/* Flushes and MPI_Win_sync. */
#include "checker/epochs/access.h"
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
        return !lock_table_is_passive(&window->model.locks) && refuses_misuse(window)
                   ? raise_on_window(win, MPI_ERR_RMA_SYNC)
                   : carry_out(window, target, call);
    if (window && window->shared)
        return answer_for_no_rank(window, target);
    return verdict_unguard_comms(
        (remotely ? next_layer.Win_flush : next_layer.Win_flush_local)(target, win));
}

INLINE int flush_one(int target, MPI_Win win, enum call call) {
    RECORD_CALL(call, target);
    struct guarded *window = peek_window(win);
    if (UNLIKELY(!window || !flush_is_fast(&window->model, target)))
        return examine_flush(target, win, call);
    return carry_out(window, target, call);
}

int wrap_Win_flush(int target, MPI_Win win) {
    return flush_one(target, win, CALL_Win_flush);
}

int wrap_Win_flush_local(int target, MPI_Win win) {
    return flush_one(target, win, CALL_Win_flush_local);
}

/* Returns an error that has been raised. */
INLINE int check_any_lock(struct guarded *window, enum call call) {
    if (LIKELY(lock_table_is_passive(&window->model.locks)))
        return MPI_SUCCESS;
    check_passive(&window->model, CALLSITE(call));
    return refuses_misuse(window) ? raise_on_window(window->handle, MPI_ERR_RMA_SYNC) : MPI_SUCCESS;
}

INLINE int flush_all(struct guarded *window, enum call call) {
    int error = check_any_lock(window, call);
    return error ? error : carry_out(window, ALL_TARGETS, call);
}

int wrap_Win_flush_all(MPI_Win win) {
    RECORD_CALL(CALL_Win_flush_all, NO_TARGET);
    struct guarded *window = admit(win, CALL_Win_flush_all);
    return window ? flush_all(window, CALL_Win_flush_all) : PASS_UNKNOWN(Win_flush_all, win, (win));
}

int wrap_Win_flush_local_all(MPI_Win win) {
    RECORD_CALL(CALL_Win_flush_local_all, NO_TARGET);
    struct guarded *window = admit(win, CALL_Win_flush_local_all);
    return window ? flush_all(window, CALL_Win_flush_local_all)
                  : PASS_UNKNOWN(Win_flush_local_all, win, (win));
}

int wrap_Win_sync(MPI_Win win) {
    RECORD_CALL(CALL_Win_sync, NO_TARGET);
    struct guarded *window = admit(win, CALL_Win_sync);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_sync, win, (win));
    int error = check_any_lock(window, CALL_Win_sync);
    if (UNLIKELY(error))
        return error;
    if (window->shared)
        return shared_sync(window->shared);
    keep_poller_going(window, CALL_Win_sync, window->model.rank);
    return next_layer.Win_sync(win);
}
