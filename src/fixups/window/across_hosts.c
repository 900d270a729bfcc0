#include "fixups/window/across_hosts.h"

#include "fixups/library/faults.h"
#include "fixups/library/window.h"
#include "fixups/window/common.h"
#include "fixups/window/delegation.h"
#include "fixups/window/operations.h"
#include "fixups/window/trap.h"
#include "mpi/progress.h"
#include "state/types/cache.h"

#include <limits.h>
#include <string.h>

/* The library sees every synchronisation call, and refuses the rest itself. */
static int error_class(const struct window *window, enum misuse misuse) {
    (void)window;
    if (misuse == MISUSE_UNMATCHED)
        return MPI_ERR_RMA_SYNC;
    return misuse == MISUSE_UNREADABLE_GROUP ? MPI_ERR_GROUP : MPI_SUCCESS;
}

static int operate(struct call_context *call, enum operation_status status) {
    struct window *window = call->window;
    struct shared_window *shared = window->shared;
    const struct operation operation = operation_of(call);
    bool has_rank = window_has_rank(window, operation.target);
    if (status == OPERATION_IS_VALID &&
        shared_is_far(shared, &operation, datatype_peek(operation.target_type)))
        return library_implementation.operate(call, status);
    struct transfer transfer;
    int error = shared_validate(window, &operation, MPI_SUCCESS, &transfer);
    if (error > MPI_SUCCESS)
        return shared_conclude(call, error);
    /* Outside an epoch the library would refuse it for one target, so it should for all. */
    if (!error && shared_goes_directly(call, &operation) && status != OPERATION_LACKS_EPOCH)
        return shared_conclude(call, shared_perform(shared, &operation, &transfer));
    error = library_implementation.operate(call, status);
    if (has_rank)
        backlog_add(&shared->segments[operation.target].backlog);
    return error;
}

static int fence(struct window *window, int assertion) {
    struct shared_window *shared = window->shared;
    /* Other hosts may read a segment once its owner is in the library's fence, so the direct
     * operations on it come first. */
    control_barrier(&shared->control);
    trap_rearm(shared->trap);
    int error = library_implementation.fence(window, assertion);
    /* A segment has what other hosts sent only once its owner has left the library's fence. */
    control_barrier(&shared->control);
    return error;
}

static int post(struct window *window, MPI_Group group, int assertion,
                const struct members *members) {
    struct shared_window *shared = window->shared;
    int error = library_implementation.post(window, group, assertion, members);
    if (error == MPI_SUCCESS)
        FOR_MEMBERS_HERE(shared, members, control_post(&shared->control, peer))
    return error;
}

static int start(struct window *window, MPI_Group group, int assertion,
                 const struct members *members) {
    struct shared_window *shared = window->shared;
    trap_rearm(shared->trap);
    FOR_MEMBERS_HERE(shared, members,
                     control_start(&shared->control, peer, !(assertion & MPI_MODE_NOCHECK)))
    return library_implementation.start(window, group, assertion, members);
}

static int complete(struct window *window, const struct members *members) {
    struct shared_window *shared = window->shared;
    FOR_MEMBERS_HERE(shared, members, control_complete(&shared->control, peer))
    return library_implementation.complete(window, members);
}

static int await(struct window *window, const struct members *members) {
    int error = library_implementation.wait(window, members);
    return error ? error : shared_wait(window, members);
}

/* The library's test comes last, since once it succeeds its epoch is closed. */
static int test(struct window *window, const struct members *members, int *done) {
    int error = shared_test(window, members, done);
    return error || !*done ? error : library_implementation.test(window, members, done);
}

/* A get cannot complete before its lock is granted. A lock on oneself is held on return. */
static int await_grants(struct shared_window *shared, int first, int last) {
    int error = MPI_SUCCESS;
    for (int rank = first; rank <= last && !error; rank++) {
        char byte = 0;
        if (!segment_is_here(&shared->segments[rank]) || rank == shared->rank)
            continue;
        error = library.Get(&byte, 1, MPI_BYTE, rank, 0, 1, MPI_BYTE, shared->handle);
        if (error == MPI_SUCCESS)
            error = library.Win_flush(rank, shared->handle);
    }
    return error;
}

static int lock(struct window *window, int target, bool exclusive, int assertion) {
    struct shared_window *shared = window->shared;
    trap_rearm(shared->trap);
    int error = library_implementation.lock(window, target, exclusive, assertion);
    if (error == MPI_SUCCESS && !(assertion & MPI_MODE_NOCHECK))
        error = target == ALL_TARGETS ? await_grants(shared, 0, shared->size - 1)
                                      : await_grants(shared, target, target);
    observe_direct_access();
    return error;
}

static int unlock(struct window *window, int target) {
    complete_direct_access();
    int error = library_implementation.unlock(window, target);
    return error ? error : progress_now_and_then();
}

static int flush(struct window *window, int target, bool remotely) {
    if (remotely)
        complete_direct_access();
    else
        observe_direct_access();
    struct segment *segment = target == ALL_TARGETS ? NULL : &window->shared->segments[target];
    if (segment && !segment_is_here(segment))
        return library_implementation.flush(window, target, remotely);
    int error = MPI_SUCCESS;
    uint64_t mark = 0;
    if (!segment || backlog_is_pending(&segment->backlog, &mark) ||
        load_relaxed(has_made_unknown_call)) {
        error = library_implementation.flush(window, target, remotely);
        if (segment && remotely && !error)
            backlog_clear(&segment->backlog, mark);
    }
    /* A library that finds nothing to flush may make no progress either. */
    return error ? error : progress_now_and_then();
}

static int sync_copies(struct window *window) {
    complete_direct_access();
    int error = library_implementation.sync(window);
    return error ? error : progress_now_and_then();
}

static int attach(struct call_context *call) {
    return pass_on(call);
}

static int amend_info(struct window *window, MPI_Info info) {
    return library.Info_set(info, "alloc_shared_noncontig",
                            window->shared->noncontig ? "true" : "false");
}

static void destroy(struct window *window) {
    if (window->shared) {
        trap_destroy(window->shared->trap);
        shared_destroy(window->shared);
    }
    library_implementation.destroy(window);
}

static const struct window_implementation across_hosts_implementation = {
    .is_ours = true,
    .mixes_locks = true,
    .checks_bounds = true,
    .error_class = error_class,
    .operate = operate,
    .fence = fence,
    .post = post,
    .start = start,
    .complete = complete,
    .wait = await,
    .test = test,
    .lock = lock,
    .unlock = unlock,
    .flush = flush,
    .sync = sync_copies,
    .sync_for_thread = shared_sync_for_thread,
    .call_without_target = shared_call_without_target,
    .attach = attach,
    .query = shared_query,
    .end_of_segments = shared_end_of_segments,
    .attribute = shared_attribute,
    .amend_info = amend_info,
    .destroy = destroy,
};

/* The library's window covers this rank's segment and some slack, which is the same on every rank
 * so that a same_size hint stays true. The slack has room for a realigned base, and gives an empty
 * segment a byte for await_grants to fetch. */
static int create_handle(struct window *window, const struct window_request *request) {
    struct shared_window *shared = window->shared;
    struct workarounds *workarounds = window->workarounds;
    struct placement at = {shared->segments[shared->rank].base, request->size + 1, request->unit};
    int refusal = library_faults.base_alignment
                      ? realign(request->comm, false, &at, &workarounds->realignment)
                      : MPI_SUCCESS;
    if (refusal)
        return raise_on_comm(request->comm, refusal);
    at.size = request->size + 1 + library_faults.base_alignment;
    /* The MPICH family needs tokens, whether or not the `library` fixup is on. */
    if (!library_is_open_mpi())
        workarounds->tokens = post_tokens_for(request, true);
    if (at.unit > INT_MAX)
        return next_layer.Win_create_c(at.base, at.size, at.unit, request->info, request->comm,
                                       &shared->handle);
    return next_layer.Win_create(at.base, at.size, (int)at.unit, request->info, request->comm,
                                 &shared->handle);
}

int across_hosts_create(struct call_context *call, const struct window_request *request,
                        MPI_Comm host_comm) {
    struct window *window = call->window;
    workarounds_for(window);
    window->implementation = &across_hosts_implementation;
    window->inline_path = INLINE_DIRECT;
    int refusal = shared_allocate(call, request, host_comm, &window->shared);
    library.Comm_free(&host_comm);
    int error = refusal ? raise_on_comm(request->comm, refusal) : create_handle(window, request);
    if (error != MPI_SUCCESS)
        return error;
    struct shared_window *shared = window->shared;
    library.Win_set_name(shared->handle, ""); /* Open MPI names it after its component. */
    delegation_start(shared);
    void *base = shared_pointer(shared, shared->rank);
    memcpy(ARGUMENT_OF(call, void *, allocated), &base, sizeof base);
    *LAST_ARGUMENT(call, MPI_Win *) = shared->handle;
    return MPI_SUCCESS;
}
