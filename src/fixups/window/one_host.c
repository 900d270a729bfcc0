#include "fixups/window/one_host.h"

#include "fixups/library/window.h"
#include "fixups/window/common.h"
#include "fixups/window/delegation.h"
#include "fixups/window/handle.h"
#include "fixups/window/likeness.h"
#include "fixups/window/operations.h"
#include "mpi/progress.h"
#include "os/clock.h"
#include "util/arithmetic.h"

/* For an operation outside its epoch. No library minds a request in an active epoch. */
static int epoch_error(struct window *window, int target) {
    if (!window_has_rank(window, target) || lock_table_covers(&window->locks, target))
        return MPI_SUCCESS;
    if (lock_table_is_passive(&window->locks))
        return error_class_of(window, MISUSE_WRONG_TARGET);
    if (load_relaxed(window->start.open))
        return window_start_covers(window, target) ? MPI_SUCCESS
                                                   : error_class_of(window, MISUSE_OUTSIDE_GROUP);
    return load_relaxed(window->fence) >= FENCE_TENTATIVE
               ? MPI_SUCCESS
               : error_class_of(window, MISUSE_WRONG_EPOCH);
}

/* Whether the library is to decide on arguments that we refuse. Each has its own classes, and lets
 * some pass. But a shared window of Open MPI's has no bounds, where its allocated one has. */
static bool library_decides(const struct window *window, const struct operation *operation,
                            int error) {
    const struct shared_window *shared = window->shared;
    if (window->flavor == FLAVOR_SHARED || shared->handle_kind == HANDLE_STAND_IN)
        return false;
    if (error == MPI_ERR_RMA_RANGE)
        return shared->likeness != LIKE_OSC_RDMA || operation->displacement < 0;
    return error > MPI_SUCCESS && error != MPI_ERR_RMA_SYNC;
}

static int operate(struct call_context *call, enum operation_status status) {
    struct window *window = call->window;
    const struct operation operation = operation_of(call);
    struct transfer transfer;
    int error = shared_validate(
        window, &operation,
        status == OPERATION_LACKS_EPOCH ? epoch_error(window, operation.target) : MPI_SUCCESS,
        &transfer);
    /* Libraries refuse it even if the datatype leads back into the window. */
    if (!error && operation.displacement < 0 && window->flavor != FLAVOR_SHARED)
        error = MPI_ERR_RMA_RANGE;
    if (!error) {
        bool is_direct = shared_goes_directly(call, &operation);
        /* Before any lock is taken, since the program's error handler may never return. */
        if (shared_doubts_types(&operation, &transfer) &&
            (error = delegation_try_types(window->shared, &operation)))
            return error;
        if (!is_direct)
            return delegate(call, &operation);
        error = shared_perform(window->shared, &operation, &transfer);
    }
    return library_decides(window, &operation, error) ? delegate_as_it_is(call)
                                                      : shared_conclude(call, error);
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

/* So that shared locks cannot starve an exclusive one either, that holds them up for half of the
 * time, in periods that grow until the present holders leave within one. The periods follow the
 * clock, so that several waiters leave the same gaps, and stay too short to be taken for a stall.
 */
static bool should_insist(uint64_t since_ns) {
    uint64_t now = now_ns();
    uint64_t period = smaller((now - since_ns) / 2, SECOND / 5);
    return period >= MILLISECOND / 4 && now >> (63 - __builtin_clzll(period)) & 1;
}

static void lock_exclusively_without_queue(struct segment *segment) {
    uint64_t since_ns = now_ns();
    bool insists = false;
    for (unsigned steps = 0; !try_lock_segment(segment, true, false); protocol_wait(&steps))
        if (insists != should_insist(since_ns))
            segment->lock->insisting += (insists = !insists) ? 1 : UINT32_MAX;
    if (insists)
        segment->lock->insisting--;
}

static void lock_segment(const struct window *window, int rank, bool exclusive, bool nocheck) {
    struct segment *segment = &window->shared->segments[rank];
    if (LIKELY(try_lock_segment(segment, exclusive, nocheck)))
        return;
    if (exclusive && !window->shared->queues_locks) {
        lock_exclusively_without_queue(segment);
        return;
    }
    for (unsigned steps = 0; !exclusive && load_relaxed(segment->lock->insisting);)
        protocol_wait(&steps);
    fair_lock_acquire(segment->lock, exclusive);
    segment->held = exclusive ? LOCK_EXCLUSIVE : LOCK_SHARED;
}

/* Holds no target while it waits for another. */
static void lock_all_at_once(const struct window *window) {
    struct segment *segments = window->shared->segments;
    for (int taken = 0; taken < window->size;) {
        const struct fair_lock *next = segments[taken].lock;
        if (try_lock_segment(&segments[taken], false, false)) {
            taken++;
            continue;
        }
        while (taken > 0)
            unlock_segment(&segments[--taken]);
        for (unsigned steps = 0; !fair_lock_admits(next, load_relaxed(next->requested), false);)
            protocol_wait(&steps);
    }
}

static NOINLINE int lock_all(struct window *window, bool nocheck) {
    if (!nocheck && window->shared->likeness == LIKE_OSC_RDMA)
        lock_all_at_once(window);
    else
        for (int rank = 0; rank < window->size; rank++)
            lock_segment(window, rank, false, nocheck);
    return MPI_SUCCESS;
}

static int lock(struct window *window, int target, bool exclusive, int assertion) {
    bool nocheck = assertion & MPI_MODE_NOCHECK;
    if (target == ALL_TARGETS)
        return lock_all(window, nocheck);
    lock_segment(window, target, exclusive, nocheck);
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
    library_implementation.destroy(window);
}

#define MEMBERS                                                                                    \
    .is_ours = true, .is_synchronous = true, .error_class = likeness_error_class,                  \
    .operate = operate, .fence = fence, .post = post, .start = start, .complete = complete,        \
    .wait = shared_wait, .test = shared_test, .lock = lock, .unlock = unlock, .flush = flush,      \
    .sync = sync_copies, .sync_for_thread = shared_sync_for_thread,                                \
    .call_without_target = shared_call_without_target, .attach = likeness_attach,                  \
    .query = likeness_query, .end_of_segments = shared_end_of_segments,                            \
    .attribute = likeness_attribute, .amend_info = likeness_amend_info,                            \
    .hand_to_library = delegation_hand_over, .destroy = destroy

int one_host_create(struct call_context *call, const struct window_request *request) {
    static const struct window_implementation for_shared = {MEMBERS, .checks_bounds = true};
    static const struct window_implementation for_others = {MEMBERS};
    struct window *window = call->window;
    int error = handle_create(call, request);
    window->implementation = window->flavor == FLAVOR_SHARED ? &for_shared : &for_others;
    /* The direct path knows nothing of attached regions. */
    window->inline_path = window->flavor == FLAVOR_DYNAMIC ? INLINE_NOTHING : INLINE_ONE_HOST;
    if (error == MPI_SUCCESS)
        delegation_start(window->shared);
    return error;
}
