#include "wrappers/admission.h"

#include "checker/arguments/creation.h"
#include "checker/epochs/threads.h"
#include "checker/lifetime/lifetime.h"
#include "common/unknown_calls.h"
#include "fixups/window/delegation.h"
#include "lifecycle/exit_policy.h"
#include "mpi/job.h"
#include "report/coverage.h"
#include "report/log.h"
#include "state/thread_level.h"
#include "wrappers/wrappers.h"

#include <stdio.h>

static struct freed_handles freed_windows;
static _Atomic bool has_windows;
static _Atomic bool has_strangers; /* so that a handle that we do not know may be good */
static struct callsite finalized;

/* After MPI_Finalize, a program may go on with sessions. */
void check_caller(enum call call) {
    if (job.has_sessions && has_strangers) /* A session has a thread level of its own. */
        return;
    if (!job.is_finalized)
        check_thread_level(CALLSITE(call));
    else if (!has_strangers)
        report_after_finalize(CALLSITE(call), finalized);
}

bool refuses_handle(MPI_Win win, enum call call) {
    struct freed_handle entry;
    bool is_null = win == MPI_WIN_NULL;
    if (!job.active || job.is_finalized || (is_null && call == CALL_Win_get_name))
        return false;
    bool is_freed = freed_handles_find(&freed_windows, (uintptr_t)win, &entry);
    uint64_t failures = log_own_failures();
    if (is_null || is_freed || !has_strangers)
        report_invalid_window(CALLSITE(call), is_null, is_freed ? &entry : NULL);
    if (log_own_failures() > failures) {
        verdict_guard_comm(MPI_COMM_WORLD);
        verdict_guard_comm(MPI_COMM_SELF);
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

int take_care(struct guarded *window, struct callsite call, int target, int assertion,
              int allowed) {
    struct window *model = &window->model;
    if (assertion & ~allowed)
        report_assertion(model, call, assertion, assertion & ~allowed, name_assertions(call.call));
    if (call.call == CALL_Win_lock || call.call == CALL_Win_lock_all)
        check_no_locks(model, call, target);
    check_stack_frames(model, call);
    if (window->lists_regions && (call.call == CALL_Win_fence || call.call == CALL_Win_post))
        note_progress(window, call.call == CALL_Win_fence, call.call == CALL_Win_post);
    if (!(assertion & ~allowed) || !is_all_ours(window))
        return MPI_SUCCESS;
    return raise_on_window(window->handle, library_is_open_mpi() ? MPI_ERR_ASSERT : MPI_ERR_ARG);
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
        struct guarded *window =
            call->arguments[i] ? find_window((MPI_Win)call->arguments[i]) : NULL;
        if (window && is_all_ours(window))
            delegation_admit_unknown_call(
                window->shared, call->is_operation || lock_table_is_passive(&window->model.locks));
    }
}

void note_window_made(MPI_Win win, bool is_tracked) {
    gap_for_unknown_calls();
    freed_handles_forget(&freed_windows, (uintptr_t)win);
    has_windows = true;
    if (!is_tracked)
        has_strangers = true;
}

void note_window_freed(MPI_Win win, struct callsite freed, struct callsite created) {
    freed_handles_add(&freed_windows, (uintptr_t)win, (struct freed_handle){freed, created});
}

bool has_made_windows(void) {
    return has_windows;
}

void note_finalized(struct callsite finalize) {
    finalized = finalize;
    job.is_finalized = true;
    callers_trust_nobody();
}
