#include "wrappers/window_calls.h"

#include "checker/arguments/creation.h"
#include "checker/arguments/dynamic.h"
#include "checker/lifetime/lifetime.h"
#include "common/unknown_calls.h"
#include "fixups/window/obstacles.h"
#include "report/coverage.h"
#include "report/log.h"

#include <stdio.h>

/* After MPI_Finalize, a program may go on with sessions. */
void check_caller(enum call call) {
    if (job.has_sessions &&
        job.has_untracked_windows) /* A session has a thread level of its own. */
        return;
    if (!job.is_finalized)
        check_thread_level(CALLSITE(call));
    else if (!job.has_untracked_windows)
        report_after_finalize(CALLSITE(call), job.finalize_call);
}

bool refuses_handle(MPI_Win win, enum call call) {
    struct freed_handle entry;
    bool is_null = win == MPI_WIN_NULL;
    if (!job.active || job.is_finalized || (is_null && call == CALL_Win_get_name))
        return false;
    bool is_freed = freed_handles_find(&freed_windows, (uintptr_t)win, &entry);
    uint64_t failures = log_own_failures();
    if (is_null || is_freed || !job.has_untracked_windows)
        report_invalid_window(CALLSITE(call), is_null, is_freed ? &entry : NULL);
    else
        coverage_gap(
            "it uses a window that rmaguard does not know, which another tool may have made");
    if (log_own_failures() > failures) {
        intercept_fatal_errors(MPI_COMM_WORLD);
        intercept_fatal_errors(MPI_COMM_SELF);
    }
    if (is_freed)
        raise_on_comm(MPI_COMM_WORLD, MPI_ERR_WIN);
    return is_freed;
}

static const char *name_assertions(enum call call) {
    if (call == CALL_Win_fence)
        return "MPI_MODE_NOSTORE, MPI_MODE_NOPUT, MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED";
    return call == CALL_Win_post ? "MPI_MODE_NOCHECK, MPI_MODE_NOSTORE and MPI_MODE_NOPUT"
                                 : "MPI_MODE_NOCHECK";
}

int check_opening_fully(struct window *window, struct callsite site, int target, int assertion,
                        int allowed) {
    if (assertion & ~allowed)
        report_assertion(window, site, assertion, assertion & ~allowed, name_assertions(site.call));
    if (call_category_of(site.call) == CATEGORY_LOCK)
        check_no_locks(window, site, target);
    check_stack_frames(window, site);
    if (window->directory && (site.call == CALL_Win_fence || site.call == CALL_Win_post))
        dynamic_note_progress(window, site.call == CALL_Win_fence, site.call == CALL_Win_post);
    if (assertion & ~allowed)
        return refuse(window, MISUSE_ASSERTION);
    return call_category_of(site.call) == CATEGORY_LOCK &&
                   load_relaxed(window->extents.own_no_locks)
               ? refuse(window, MISUSE_NO_LOCKS)
               : MPI_SUCCESS;
}

void gap_for_unknown_calls(void) {
    static char reason[160];
    static _Atomic bool is_told;
    const char *name = job.options.checks > CHECKS_OFF ? unknown_window_call() : NULL;
    if (!name || atomic_exchange(&is_told, true))
        return;
    snprintf(reason, sizeof reason, "the program has %s, a window call that is not intercepted",
             name);
    coverage_gap(reason);
}

/* Nothing tells which argument is the window, so each is looked up. */
void before_unknown_call(const struct unknown_call *call) {
    store_relaxed(has_made_unknown_call, true);
    coverage_gap(call->reason);
    for (size_t i = 0; i < COUNT_OF(call->arguments) && !job.is_finalized; i++) {
        struct window *window =
            call->arguments[i] ? find_window((uintptr_t)(MPI_Win)call->arguments[i]) : NULL;
        if (window && window->implementation->hand_to_library)
            window->implementation->hand_to_library(
                window, call->is_operation || lock_table_is_passive(&window->locks));
    }
}
