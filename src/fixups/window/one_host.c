#include "fixups/window/one_host.h"

#include "fixups/library/window.h"
#include "fixups/window/common.h"
#include "fixups/window/delegation.h"
#include "fixups/window/operations.h"
#include "mpi/progress.h"

/* As the library's own shared window would answer. Open MPI's keeps no track of epochs. */
static int error_class(enum misuse misuse) {
    if (misuse == MISUSE_WRONG_EPOCH)
        return library_is_open_mpi() ? MPI_SUCCESS : MPI_ERR_RMA_SYNC;
    if (misuse == MISUSE_ASSERTION)
        return library_is_open_mpi() ? MPI_ERR_ASSERT : MPI_ERR_ARG;
    return shared_error_class(misuse);
}

/* For an operation outside its epoch. MPICH looks neither at which rank is locked, nor at whether a
 * request is made in an active epoch. */
static bool lacks_any_epoch(const struct window *window, int target) {
    if (lock_table_is_passive(&window->locks) || !window_has_rank(window, target))
        return false;
    return load_relaxed(window->start.open) ? !window_start_covers(window, target)
                                            : load_relaxed(window->fence) < FENCE_TENTATIVE;
}

static int operate(struct call_context *call, enum operation_status status) {
    struct shared_window *shared = call->window->shared;
    const struct operation operation = operation_of(call);
    struct transfer transfer;
    bool lacks_epoch =
        status == OPERATION_LACKS_EPOCH && lacks_any_epoch(call->window, operation.target);
    int error =
        shared_validate(call->window, &operation,
                        lacks_epoch ? error_class(MISUSE_WRONG_EPOCH) : MPI_SUCCESS, &transfer);
    if (error)
        return shared_conclude(call, error);
    bool is_direct = shared_goes_directly(call, &operation);
    /* Before any lock is taken, since the program's error handler may never return. */
    if (shared_doubts_types(&operation, &transfer) &&
        (error = delegation_try_types(shared, &operation)))
        return error;
    return is_direct ? shared_conclude(call, shared_perform(shared, &operation, &transfer))
                     : delegate(call, &operation);
}

/* Whether some operations may have gone to the library; see delegation.h. */
INLINE bool has_delegated(const struct window *window) {
    return atomic_load_explicit(&window->shared->has_library_epoch, memory_order_acquire);
}

INLINE int flush_delegated(struct window *window, int target, bool remotely) {
    return UNLIKELY(has_delegated(window)) ? library_implementation.flush(window, target, remotely)
                                           : MPI_SUCCESS;
}

static int fence(struct window *window, int assertion) {
    (void)assertion;
    int error = flush_delegated(window, ALL_TARGETS, true);
    control_barrier(&window->shared->control);
    return error ? error : progress_now_and_then();
}

static int post(struct window *window, MPI_Group group, int assertion,
                const struct members *members) {
    (void)group, (void)assertion;
    for (int i = 0; i < members->count; i++)
        control_post(&window->shared->control, members->ranks[i]);
    return MPI_SUCCESS;
}

static int start(struct window *window, MPI_Group group, int assertion,
                 const struct members *members) {
    (void)group;
    for (int i = 0; i < members->count; i++)
        control_start(&window->shared->control, members->ranks[i], !(assertion & MPI_MODE_NOCHECK));
    return MPI_SUCCESS;
}

static int complete(struct window *window, const struct members *members) {
    int error = flush_delegated(window, ALL_TARGETS, true);
    for (int i = 0; i < members->count && !error; i++)
        control_complete(&window->shared->control, members->ranks[i]);
    return error ? error : progress_now_and_then();
}

INLINE void lock_segment(struct segment *segment, bool exclusive, bool nocheck) {
    if (!nocheck)
        fair_lock_acquire(segment->lock, exclusive);
    segment->held = nocheck ? LOCK_UNCHECKED : exclusive ? LOCK_EXCLUSIVE : LOCK_SHARED;
}

INLINE void unlock_segment(struct segment *segment) {
    if (segment->held != LOCK_UNCHECKED)
        fair_lock_release(segment->lock, segment->held == LOCK_EXCLUSIVE);
}

static NOINLINE int lock_all(struct window *window, bool nocheck) {
    for (int rank = 0; rank < window->size; rank++)
        lock_segment(&window->shared->segments[rank], false, nocheck);
    return MPI_SUCCESS;
}

static int lock(struct window *window, int target, bool exclusive, int assertion) {
    bool nocheck = assertion & MPI_MODE_NOCHECK;
    if (nocheck)
        observe_direct_access();
    if (target == ALL_TARGETS)
        return lock_all(window, nocheck);
    lock_segment(&window->shared->segments[target], exclusive, nocheck);
    return MPI_SUCCESS;
}

INLINE void unlock_segments(const struct window *window, int target) {
    if (target != ALL_TARGETS)
        unlock_segment(&window->shared->segments[target]);
    for (int rank = 0; target == ALL_TARGETS && rank < window->size; rank++)
        unlock_segment(&window->shared->segments[rank]);
}

static COLD int unlock_delegated(struct window *window, int target) {
    int error = flush_delegated(window, target, true);
    unlock_segments(window, target);
    return error ? error : progress_now_and_then();
}

static int unlock(struct window *window, int target) {
    complete_direct_access();
    if (UNLIKELY(has_delegated(window)))
        return unlock_delegated(window, target);
    unlock_segments(window, target);
    return progress_now_and_then();
}

static int flush(struct window *window, int target, bool remotely) {
    if (remotely)
        complete_direct_access();
    else
        observe_direct_access();
    int error = flush_delegated(window, target, remotely);
    return error ? error : progress_now_and_then();
}

static int sync_copies(struct window *window) {
    (void)window;
    complete_direct_access();
    return progress_now_and_then();
}

static void destroy(struct window *window) {
    shared_destroy(window->shared);
}

static const struct window_implementation one_host_implementation = {
    .is_synchronous = true,
    .checks_bounds = true,
    .error_class = error_class,
    .operate = operate,
    .fence = fence,
    .post = post,
    .start = start,
    .complete = complete,
    .wait = shared_wait,
    .test = shared_test,
    .lock = lock,
    .unlock = unlock,
    .flush = flush,
    .sync = sync_copies,
    .sync_for_thread = shared_sync_for_thread,
    .call_without_target = shared_call_without_target,
    .query = shared_query,
    .hand_to_library = delegation_hand_over,
    .destroy = destroy,
};

int one_host_create(struct call_context *call) {
    struct window *window = call->window;
    window->implementation = &one_host_implementation;
    window->inline_path = INLINE_DIRECT;
    int error = pass_on(call);
    if (error == MPI_SUCCESS) {
        shared_adopt(window->shared, *LAST_ARGUMENT(call, MPI_Win *));
        delegation_start(window->shared);
    }
    return error;
}
