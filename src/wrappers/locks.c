/* Lock and unlock, through the gate or, with the locks fixup off, beside it. */
#include "checker/epochs/locks.h"
#include "checker/epochs/access.h"
#include "checker/epochs/epochs.h"
#include "wrappers/wrappers.h"

INLINE int lock_unwatched(struct guarded *window, const struct lock_request *request) {
    int assertion = request->other_assertions | (request->nocheck ? MPI_MODE_NOCHECK : 0);
    return window->shared
               ? shared_lock(window->shared, request->target, request->exclusive, assertion)
               : next_lock(window->handle, request->target, request->exclusive, assertion);
}

static NOINLINE int lock_watched(struct guarded *window, struct lock_request request) {
    CROSS_CHECK(window->sync, exposure_check_lock(window->sync, request.site, request.target));
    int error = lock_unwatched(window, &request);
    if (error != MPI_SUCCESS)
        CROSS_CHECK(window->sync, exposure_forget_lock(window->sync, request.target));
    return error;
}

INLINE int lock_behind_serialiser(struct guarded *window, const struct lock_request *request) {
    if (UNLIKELY(locks_need_watching(&window->model)))
        return lock_watched(window, *request);
    return lock_unwatched(window, request);
}

static NOINLINE void watch_unlock(struct guarded *window, int target) {
    struct callsite lock = lock_table_site(&window->model.locks, target);
    read_channel(window->sync);
    if (lock.address)
        CROSS_CHECK(window->sync, exposure_check_unlock(window->sync, lock, target));
}

INLINE int unlock_behind_serialiser(struct guarded *window, int target) {
    if (UNLIKELY(locks_need_watching(&window->model)))
        watch_unlock(window, target);
    return window->shared ? shared_unlock(window->shared, target)
                          : next_unlock(window->handle, target);
}

static int open_epoch(void *window, const struct lock_request *request) {
    return lock_behind_serialiser(window, request);
}

static int close_epoch(void *window, int target) {
    return unlock_behind_serialiser(window, target);
}

/* A lock or unlock of one's own window also brings its two copies into line. */
static int sync_memory(void *context, int target) {
    const struct guarded *window = context;
    complete_direct_access();
    if (window->shared || (target != ALL_TARGETS && target != window->model.rank))
        return MPI_SUCCESS;
    return library.Win_sync(window->handle);
}

static int flush_in_place_of_unlock(void *context, int target) {
    int error = flush_window(context, target, true);
    return error == MPI_SUCCESS ? sync_memory(context, target) : error;
}

static void make_progress(void *window) {
    (void)window;
    library_progress();
}

static void tell_of_overlap(void *context, const struct lock_request *request,
                            const struct overlap *held, enum serialiser_outcome outcome) {
    struct guarded *window = context;
    static const enum remedy remedies[] = {[-SERIALISER_ADMITTED] = REMEDY_SERIALISED,
                                           [-SERIALISER_CANNOT_WAIT] = REMEDY_CANNOT_WAIT,
                                           [-SERIALISER_BEHIND_NESTED_LOCK] =
                                               REMEDY_BEHIND_NESTED_LOCK,
                                           [-SERIALISER_ADMITTED_UNLOCKED] = REMEDY_UNLOCKED};
    report_overlap(&window->model, request->site, request->target, held, remedies[-outcome]);
}

void install_serialiser(struct guarded *window) {
    static const struct serialiser_library behind_serialiser = {
        open_epoch, close_epoch, flush_in_place_of_unlock, sync_memory, make_progress};
    window->serialised = job.options.fixups & FIXUP_LOCKS;
    window->serialiser = (struct serialiser){.may_wait = job.thread_multiple,
                                             .table = &window->model.locks,
                                             .library = &behind_serialiser,
                                             .overlap = tell_of_overlap,
                                             .context = window};
}

static void describe_epoch(struct lock_table *table, const struct lock_request *request) {
    _Atomic bool *guard = biased_lock_enter(&table->guard, request->site.thread);
    struct library_epoch *epoch = &lock_slot_peek(table, request->target)->epoch;
    epoch->exclusive = request->exclusive;
    epoch->nocheck = request->nocheck;
    store_relaxed(epoch->grant, GRANT_UNKNOWN);
    biased_lock_leave(guard);
}

/* The hold is recorded first, so that a thread that arrives during the library's call sees it. */
static int lock_unserialised(struct guarded *window, const struct lock_request *request) {
    struct overlap held = {0};
    if (!lock_table_record(&window->model.locks, request->target, request->site, &held))
        return raise_on_window(window->handle, MPI_ERR_NO_MEM);
    if (held.site.address)
        report_overlap(&window->model, request->site, request->target, &held, REMEDY_FIXUP_OFF);
    else
        describe_epoch(&window->model.locks, request);
    /* Where we are the library, it falls to us to refuse. */
    int error = held.site.address && window->shared ? SERIALISER_ALREADY_HELD
                                                    : lock_behind_serialiser(window, request);
    if (error != MPI_SUCCESS)
        lock_table_forget(&window->model.locks, request->target);
    return error;
}

static NOINLINE int lock_slowly(struct guarded *window, struct lock_request request) {
    check_lock(&window->model, request.site, request.target);
    if ((load_relaxed(window->model.start.open) ||
         load_relaxed(window->model.fence) == FENCE_CONFIRMED) &&
        refuses_misuse(window))
        return raise_on_window(window->handle, MPI_ERR_RMA_SYNC);
    int error = window->serialised ? serialiser_lock(&window->serialiser, &request)
                                   : lock_unserialised(window, &request);
    if (error < 0)
        return raise_on_window(window->handle,
                               error == SERIALISER_NO_MEMORY ? MPI_ERR_NO_MEM : MPI_ERR_RMA_SYNC);
    if (error == MPI_SUCCESS)
        window_cancel_fence(&window->model);
    return error;
}

INLINE int lock(struct guarded *window, struct lock_request request) {
    struct lock_slot *slot = NULL;
    if (LIKELY(window->serialised && window_is_inactive(&window->model)))
        slot = serialiser_try_lock(&window->serialiser, &window->model.locks, &request);
    struct activity *activity = enter_at(request.exclusive ? IN_EXCLUSIVE_LOCK : IN_SHARED_LOCK,
                                         request.site, window->model.id, request.target);
    if (UNLIKELY(!slot))
        return activity_leave(activity, lock_slowly(window, request));
    return activity_leave(activity, serialiser_opened(&window->serialiser, slot,
                                                      lock_behind_serialiser(window, &request)));
}

static NOINLINE int unlock_slowly(struct guarded *window, int target, struct callsite call) {
    struct lock_slot *slot = lock_slot_peek(&window->model.locks, target);
    int error = SERIALISER_NOT_HELD;
    if (window->serialised) {
        error = serialiser_unlock(&window->serialiser, target);
    } else if (slot && load_relaxed(slot->hold_count)) {
        error = unlock_behind_serialiser(window, target);
        lock_table_forget(&window->model.locks, target);
    }
    if (error != SERIALISER_NOT_HELD)
        return error;
    report_unlock_without_lock(&window->model, call, target);
    /* The library might oblige by closing an epoch that the gate keeps open for other threads. */
    if (window->shared ||
        (window->serialised && lock_table_held(&window->model.locks, target).site.address))
        return raise_on_window(window->handle, MPI_ERR_RMA_SYNC);
    return unlock_behind_serialiser(window, target);
}

INLINE int unlock(struct guarded *window, int target, enum call call) {
    note_closing(window, call, target);
    struct lock_slot *slot = serialiser_try_unlock(&window->model.locks, target);
    if (LIKELY(slot) && is_all_ours(window))
        return serialiser_closed(&window->serialiser, slot,
                                 unlock_behind_serialiser(window, target));
    struct activity *activity = enter_access(window, call, target);
    if (UNLIKELY(!slot))
        return activity_leave(activity, unlock_slowly(window, target, CALLSITE(call)));
    return activity_leave(activity, serialiser_closed(&window->serialiser, slot,
                                                      unlock_behind_serialiser(window, target)));
}

/* MPI_PROC_NULL, which the standard leaves open and MPICH accepts; or bad arguments. */
static NOINLINE int lock_nothing(struct guarded *window, struct callsite call, int type, int target,
                                 int assertion) {
    bool is_valid = type == MPI_LOCK_SHARED || type == MPI_LOCK_EXCLUSIVE;
    if (!is_valid)
        report_lock_type(&window->model, call, type);
    check_target(&window->model, call, target_of(target));
    if (window->shared && !is_valid)
        return raise_on_window(window->handle, MPI_ERR_LOCKTYPE);
    int error = window->shared ? answer_for_no_rank(window, target)
                               : next_layer.Win_lock(type, target, assertion, window->handle);
    if (error == MPI_SUCCESS && target == MPI_PROC_NULL)
        window_record_null_lock(&window->model);
    return error;
}

INLINE struct lock_request request_for(int target, bool exclusive, int assertion,
                                       struct callsite call) {
    return (struct lock_request){target, exclusive, assertion & MPI_MODE_NOCHECK, call,
                                 assertion & ~MPI_MODE_NOCHECK};
}

int wrap_Win_lock(int type, int target, int assertion, MPI_Win win) {
    struct guarded *window = admit(win, CALL_Win_lock);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_lock, win, (type, target, assertion, win));
    struct callsite call = CALLSITE(CALL_Win_lock);
    bool exclusive = type == MPI_LOCK_EXCLUSIVE;
    if (UNLIKELY(!window_has_rank(&window->model, target) ||
                 !(exclusive || type == MPI_LOCK_SHARED)))
        return lock_nothing(window, call, type, target, assertion);
    int error = check_opening(window, call, target, assertion, MPI_MODE_NOCHECK);
    if (UNLIKELY(error))
        return error;
    return then_handle(lock(window, request_for(target, exclusive, assertion, call)));
}

int wrap_Win_lock_all(int assertion, MPI_Win win) {
    struct guarded *window = admit(win, CALL_Win_lock_all);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_lock_all, win, (assertion, win));
    struct callsite call = CALLSITE(CALL_Win_lock_all);
    int error = check_opening(window, call, ALL_TARGETS, assertion, MPI_MODE_NOCHECK);
    if (UNLIKELY(error))
        return error;
    return then_handle(lock(window, request_for(ALL_TARGETS, false, assertion, call)));
}

int wrap_Win_unlock(int target, MPI_Win win) {
    struct guarded *window = admit(win, CALL_Win_unlock);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_unlock, win, (target, win));
    if (LIKELY(window_has_rank(&window->model, target)))
        return then_handle(unlock(window, target, CALL_Win_unlock));
    if (check_target(&window->model, CALLSITE(CALL_Win_unlock), target_of(target)))
        window_record_null_unlock(&window->model);
    return window->shared ? answer_for_no_rank(window, target) : next_layer.Win_unlock(target, win);
}

int wrap_Win_unlock_all(MPI_Win win) {
    struct guarded *window = admit(win, CALL_Win_unlock_all);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_unlock_all, win, (win));
    return then_handle(unlock(window, ALL_TARGETS, CALL_Win_unlock_all));
}
