/* Lock and unlock, through the lock serialiser unless the `locks` fixup is off. */
#include "wrappers/locks.h"
#include "checker/deadlock/poll_answers.h"

#include "checker/epochs/access.h"
#include "checker/epochs/epochs.h"
#include "fixups/locks/serialiser.h"
#include "lifecycle/error_handlers.h"
#include "wrappers/window_calls.h"
#include "wrappers/wrappers.h"

#include <stdlib.h>

/* The serialiser may let several threads share one epoch. These two open and close that. */
INLINE int open_epoch(void *context, const struct lock_request *request) {
    struct window *window = context;
    bool is_matched = UNLIKELY(locks_need_matching(window));
    if (is_matched)
        match_lock(window, request->site, request->target);
    int error = window->implementation->lock(window, request->target, request->exclusive,
                                             request->other_assertions |
                                                 (request->nocheck ? MPI_MODE_NOCHECK : 0));
    if (UNLIKELY(error) && is_matched)
        match_failed_lock(window, request->target);
    return error;
}

INLINE int close_epoch(void *context, int target) {
    struct window *window = context;
    if (UNLIKELY(locks_need_matching(window)))
        match_unlock(window, target);
    return window->implementation->unlock(window, target);
}

/* Whether a lock or unlock needs nothing but the library's call, with the program's arguments. */
INLINE bool goes_straight_on(const struct window *window) {
    return window->inline_path == INLINE_TO_LIBRARY && LIKELY(!locks_need_matching(window));
}

static int join_epoch(void *context, int target) {
    struct window *window = context;
    return window->implementation->sync_for_thread(window, target);
}

static int leave_epoch(void *context, int target) {
    struct window *window = context;
    int error = window->implementation->flush(window, target, true);
    return error ? error : join_epoch(window, target);
}

static void make_progress(void *window) {
    (void)window;
    library_progress();
}

static void tell_of_overlap(void *window, const struct lock_request *request,
                            const struct overlap *held, enum serialiser_outcome outcome) {
    static const enum remedy remedies[] = {[-SERIALISER_ADMITTED] = REMEDY_SERIALISED,
                                           [-SERIALISER_CANNOT_WAIT] = REMEDY_CANNOT_WAIT,
                                           [-SERIALISER_BEHIND_NESTED_LOCK] =
                                               REMEDY_BEHIND_NESTED_LOCK,
                                           [-SERIALISER_ADMITTED_UNLOCKED] = REMEDY_UNLOCKED};
    report_overlap(window, request->site, request->target, held, remedies[-outcome]);
}

void install_serialiser(struct window *window) {
    static const struct serialiser_library steps = {open_epoch, close_epoch, leave_epoch,
                                                    join_epoch, make_progress};
    if (!(job.options.fixups & FIXUP_LOCKS))
        return;
    if (!(window->serialiser = malloc(sizeof *window->serialiser)))
        job_out_of_memory();
    *window->serialiser = (struct serialiser){.may_wait = job.thread_multiple,
                                              .table = &window->locks,
                                              .library = &steps,
                                              .overlap = tell_of_overlap,
                                              .context = window};
}

static void describe_epoch(struct lock_table *table, const struct lock_request *request) {
    _Atomic bool *inside = biased_lock_enter(&table->mutex, request->site.thread);
    struct library_epoch *epoch = &lock_slot_peek(table, request->target)->epoch;
    epoch->exclusive = request->exclusive;
    epoch->nocheck = request->nocheck;
    store_relaxed(epoch->grant, GRANT_UNKNOWN);
    biased_lock_leave(inside);
}

/* The hold is recorded first, so that a thread that arrives during the library's call sees it. */
static int lock_unserialised(struct window *window, const struct lock_request *request) {
    struct overlap held = {0};
    if (!lock_table_record(&window->locks, request->target, request->site, &held))
        return SERIALISER_NO_MEMORY;
    if (held.site.address)
        report_overlap(window, request->site, request->target, &held, REMEDY_FIXUP_OFF);
    else
        describe_epoch(&window->locks, request);
    bool is_refused = held.site.address && error_class_of(window, MISUSE_UNMATCHED);
    int error = is_refused ? SERIALISER_ALREADY_HELD : open_epoch(window, request);
    if (error != MPI_SUCCESS)
        lock_table_forget(&window->locks, request->target);
    return error;
}

static NOINLINE int lock_with_all_checks(struct window *window, struct lock_request request) {
    check_lock(window, request.site, request.target);
    int error = MPI_SUCCESS;
    if (load_relaxed(window->start.open))
        error = refuse(window, MISUSE_WRONG_EPOCH);
    else if (load_relaxed(window->fence) == FENCE_CONFIRMED)
        error = refuse(window, MISUSE_LOCK_IN_FENCE);
    if (error)
        return error;
    error = window->serialiser ? serialiser_lock(window->serialiser, &request)
                               : lock_unserialised(window, &request);
    if (error < 0)
        return raise_on_window(handle_of(window),
                               error == SERIALISER_NO_MEMORY ? MPI_ERR_NO_MEM : MPI_ERR_RMA_SYNC);
    if (error == MPI_SUCCESS)
        window_cancel_fence(window);
    return error;
}

/* MPI_PROC_NULL, which the standard leaves open and MPICH accepts; or bad arguments. */
static NOINLINE int lock_nothing(struct call_context *call) {
    struct window *window = call->window;
    int type = ARGUMENT_OF(call, int, lock_type);
    int target = ARGUMENT_OF(call, int, target);
    if (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE)
        report_lock_type(window, site_of(call), type);
    check_target(window, site_of(call), target_of(target));
    int error = window->implementation->call_without_target(call);
    if (error == MPI_SUCCESS && target == MPI_PROC_NULL)
        window_record_null_lock(window);
    return error;
}

INLINE int lock(struct call_context *call) {
    struct window *window = window_of_call(call);
    if (UNLIKELY(!window))
        return pass_unknown(call);
    int type = ARGUMENT_OR(call, int, lock_type, MPI_LOCK_SHARED);
    int target = ARGUMENT_OR(call, int, target, ALL_TARGETS);
    int assertion = ARGUMENT_OF(call, int, assertion);
    bool exclusive = type == MPI_LOCK_EXCLUSIVE;
    if (HAS_ROLE(call, target) &&
        UNLIKELY(!window_has_rank(window, target) || !(exclusive || type == MPI_LOCK_SHARED)))
        return WITH_COPY(lock_nothing, call);
    const struct lock_request request = {target, exclusive, assertion & MPI_MODE_NOCHECK,
                                         site_of(call), assertion & ~MPI_MODE_NOCHECK};
    int error = check_opening(call, request.site, target, assertion, MPI_MODE_NOCHECK);
    if (UNLIKELY(error))
        return error;

    struct lock_slot *slot = NULL;
    if (LIKELY(window->serialiser && window_is_inactive(window)))
        slot = serialiser_try_lock(window->serialiser, &window->locks, &request);
    struct activity *activity =
        enter_at(exclusive ? IN_EXCLUSIVE_LOCK : IN_SHARED_LOCK, request.site, window->id, target);
    error = LIKELY(slot)
                ? serialiser_opened(window->serialiser, slot,
                                    goes_straight_on(window) ? pass_on(call)
                                                             : open_epoch(window, &request))
                : lock_with_all_checks(window, request);
    return handle_any_error(activity_leave(activity, error));
}

int wrap_Win_lock(int type, int target, int assertion, MPI_Win win) {
    return HANDLE(lock, Win_lock, type, target, assertion, win);
}

int wrap_Win_lock_all(int assertion, MPI_Win win) {
    return HANDLE(lock, Win_lock_all, assertion, win);
}

static NOINLINE int unlock_with_all_checks(struct window *window, int target,
                                           struct callsite site) {
    struct lock_slot *slot = lock_slot_peek(&window->locks, target);
    int error = SERIALISER_NOT_HELD;
    if (window->serialiser) {
        error = serialiser_unlock(window->serialiser, target);
    } else if (slot && load_relaxed(slot->hold_count)) {
        error = close_epoch(window, target);
        lock_table_forget(&window->locks, target);
    }
    if (error != SERIALISER_NOT_HELD)
        return error;
    report_unlock_without_lock(window, site, target);
    /* The library might oblige by closing an epoch that is kept open for other threads. */
    if (window->serialiser && lock_table_held(&window->locks, target).site.address)
        return raise_on_window(handle_of(window), MPI_ERR_RMA_SYNC);
    error = refuse(window, MISUSE_UNMATCHED);
    return error ? error : close_epoch(window, target);
}

static NOINLINE int unlock_nothing(struct call_context *call) {
    if (check_target(call->window, site_of(call), target_of(ARGUMENT_OF(call, int, target))))
        window_record_null_unlock(call->window);
    return call->window->implementation->call_without_target(call);
}

INLINE int unlock(struct call_context *call) {
    struct window *window = window_of_call(call);
    if (UNLIKELY(!window))
        return pass_unknown(call);
    int target = ARGUMENT_OR(call, int, target, ALL_TARGETS);
    if (HAS_ROLE(call, target) && UNLIKELY(!window_has_rank(window, target)))
        return WITH_COPY(unlock_nothing, call);
    note_closing(call, target);
    /* Only a lock that the serialiser has opened can be closed in this way. */
    struct lock_slot *slot = serialiser_try_unlock(&window->locks, target);
    if (LIKELY(slot) && window->implementation->is_synchronous)
        return handle_any_error(
            serialiser_closed(window->serialiser, slot, close_epoch(window, target)));
    struct activity *activity = enter_access(call, target);
    int error = LIKELY(slot)
                    ? serialiser_closed(window->serialiser, slot,
                                        goes_straight_on(window) ? pass_on(call)
                                                                 : close_epoch(window, target))
                    : unlock_with_all_checks(window, target, site_of(call));
    return handle_any_error(answer_poll_if_due(call, target, activity_leave(activity, error)));
}

int wrap_Win_unlock(int target, MPI_Win win) {
    return HANDLE(unlock, Win_unlock, target, win);
}

int wrap_Win_unlock_all(MPI_Win win) {
    return HANDLE(unlock, Win_unlock_all, win);
}
