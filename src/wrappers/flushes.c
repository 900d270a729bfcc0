/* Flushes and MPI_Win_sync. */
#include "checker/access.h"
#include "wrappers/wrappers.h"

static NOINLINE int examine_flush(int target, MPI_Win win, enum call call) {
    bool remotely = call == CALL_Win_flush;
    struct guarded *window = find_window(win);
    if (window)
        check_flush(&window->model, CALLSITE(call), target_of(target));
    if (window && window->shared) {
        if (window_has_rank(&window->model, target))
            return shared_flush(window->shared, target, remotely);
        return answer_for_no_rank(window, target);
    }
    return (remotely ? onward.Win_flush : onward.Win_flush_local)(target, win);
}

INLINE int flush_one(int target, MPI_Win win, enum call call) {
    struct guarded *window = peek_window(win);
    if (UNLIKELY(!window || !flush_is_routine(&window->model, target)))
        return examine_flush(target, win, call);
    return flush_window(window, target, call == CALL_Win_flush);
}

int wrap_Win_flush(int target, MPI_Win win) {
    return flush_one(target, win, CALL_Win_flush);
}

int wrap_Win_flush_local(int target, MPI_Win win) {
    return flush_one(target, win, CALL_Win_flush_local);
}

/* The shared window that serves the call, or NULL. */
INLINE struct shared_window *check_any_lock(MPI_Win win, enum call call) {
    struct guarded *window = find_window(win);
    if (UNLIKELY(window && !lock_table_is_passive(&window->model.locks)))
        check_passive(&window->model, CALLSITE(call));
    return window ? window->shared : NULL;
}

int wrap_Win_flush_all(MPI_Win win) {
    struct shared_window *shared = check_any_lock(win, CALL_Win_flush_all);
    return shared ? shared_flush(shared, ALL_TARGETS, true) : onward.Win_flush_all(win);
}

int wrap_Win_flush_local_all(MPI_Win win) {
    struct shared_window *shared = check_any_lock(win, CALL_Win_flush_local_all);
    return shared ? shared_flush(shared, ALL_TARGETS, false) : onward.Win_flush_local_all(win);
}

int wrap_Win_sync(MPI_Win win) {
    struct shared_window *shared = check_any_lock(win, CALL_Win_sync);
    return shared ? shared_sync(shared) : onward.Win_sync(win);
}
