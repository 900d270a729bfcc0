#include "fixups/library/window.h"

#include "fixups/library/faults.h"
#include "fixups/library/notes.h"
#include "fixups/library/strided_gets.h"
#include "mpi/job.h"
#include "mpi/progress.h"
#include "state/operation.h"
#include "transport/host.h"

#include <stdlib.h>

static int error_class(const struct window *window, enum misuse misuse) {
    (void)window, (void)misuse;
    return MPI_SUCCESS;
}

static int operate(struct call_context *call, enum operation_status status) {
    const struct realignment *realignment = call->window->workarounds->realignment;
    int target = ARGUMENT_OF(call, int, target);
    word *displacement = &WORD_OF(call, target) + 1;
    const word given = *displacement;
    if (realignment)
        *displacement = (word)realigned_displacement(realignment, target, (MPI_Aint)given);
    if (HAS_ROLE(call, result))
        note_read_of(call, target);
    enter_access(call, target);
    int error = status != OPERATION_LACKS_EPOCH && get_would_end_early(call)
                    ? get_in_full(call, pass_operation_on)
                    : pass_operation_on(call);
    *displacement = given;
    return error;
}

static int fence(struct window *window, int assertion) {
    return next_layer.Win_fence(assertion, handle_of(window));
}

struct post_tokens post_tokens_for(const struct window_request *request, bool skips_own_host) {
    return (struct post_tokens){agree_on_tag(request->comm), skips_own_host,
                                rank_map_copy(request->members)};
}

/* A late callback in MPI_Finalize has no communicator for tokens. */
INLINE bool uses_tokens(const struct window *window, const struct members *members) {
    return window->workarounds->tokens.tag && members && job.everyone != MPI_COMM_NULL;
}

/* Sends a post's tokens, or receives a start's. */
INLINE int pass_tokens(const struct post_tokens *tokens, const struct members *members,
                       bool sends) {
    int error = MPI_SUCCESS;
    for (int i = 0; i < members->count && !error; i++) {
        int peer = rank_map_at(&tokens->rank_map, members->ranks[i]);
        if (!tokens->skips_own_host || node_rank_of(peer) < 0)
            error = sends ? send_and_forget(NULL, 0, peer, tokens->tag, job.everyone)
                          : library.Recv(NULL, 0, MPI_BYTE, peer, tokens->tag, job.everyone,
                                         MPI_STATUS_IGNORE);
    }
    return error;
}

static int post(struct window *window, MPI_Group group, int assertion,
                const struct members *members) {
    if (!uses_tokens(window, members))
        return next_layer.Win_post(group, assertion, handle_of(window));
    if (!window->shared)
        note_workaround(WORKAROUND_POSTS, window->post.opened);
    int error = next_layer.Win_post(group, assertion | MPI_MODE_NOCHECK, handle_of(window));
    return error || assertion & MPI_MODE_NOCHECK
               ? error
               : pass_tokens(&window->workarounds->tokens, members, true);
}

/* The library's own start waits for the posts too. Ours follows its, which may refuse the call. */
static int start(struct window *window, MPI_Group group, int assertion,
                 const struct members *members) {
    if (!uses_tokens(window, members))
        return next_layer.Win_start(group, assertion, handle_of(window));
    int error = next_layer.Win_start(group, assertion | MPI_MODE_NOCHECK, handle_of(window));
    return error || assertion & MPI_MODE_NOCHECK
               ? error
               : pass_tokens(&window->workarounds->tokens, members, false);
}

static int complete(struct window *window, const struct members *members) {
    (void)members;
    return next_layer.Win_complete(handle_of(window));
}

static int await(struct window *window, const struct members *members) {
    (void)members;
    return next_layer.Win_wait(handle_of(window));
}

static int test(struct window *window, const struct members *members, int *done) {
    (void)members;
    return next_layer.Win_test(handle_of(window), done);
}

static int lock(struct window *window, int target, bool exclusive, int assertion) {
    if (target == ALL_TARGETS)
        return next_layer.Win_lock_all(assertion, handle_of(window));
    return next_layer.Win_lock(exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, assertion,
                               handle_of(window));
}

static int unlock(struct window *window, int target) {
    return target == ALL_TARGETS ? next_layer.Win_unlock_all(handle_of(window))
                                 : next_layer.Win_unlock(target, handle_of(window));
}

static int flush(struct window *window, int target, bool remotely) {
    MPI_Win win = handle_of(window);
    if (target == ALL_TARGETS)
        return remotely ? next_layer.Win_flush_all(win) : next_layer.Win_flush_local_all(win);
    return remotely ? next_layer.Win_flush(target, win) : next_layer.Win_flush_local(target, win);
}

static int sync_copies(struct window *window) {
    if (window->on_poll)
        window->on_poll(CALL_Win_sync);
    return next_layer.Win_sync(handle_of(window));
}

/* A lock or unlock of one's own window also brings its two copies into line. */
static int sync_for_thread(struct window *window, int target) {
    atomic_thread_fence(memory_order_seq_cst);
    return target == ALL_TARGETS || target == window->rank ? library.Win_sync(handle_of(window))
                                                           : MPI_SUCCESS;
}

static int leave_to_library(struct call_context *call) {
    return pass_on(call);
}

static int query(struct window *window, struct callsite site, int rank, MPI_Aint *size,
                 MPI_Aint *unit, void *base) {
    if (site.call == CALL_Win_shared_query_c)
        return next_layer.Win_shared_query_c(handle_of(window), rank, size, unit, base);
    int small_unit = 0;
    int error =
        next_layer.Win_shared_query(handle_of(window), rank, size, unit ? &small_unit : NULL, base);
    if (unit)
        *unit = small_unit;
    return error;
}

static bool attribute(struct window *window, int key, void **in_c, MPI_Aint *in_fortran) {
    struct realignment *realignment = window->workarounds->realignment;
    return realignment && realigned_attribute(realignment, key, in_c, in_fortran);
}

static void destroy(struct window *window) {
    rank_map_release(&window->workarounds->tokens.rank_map);
    free(window->workarounds->realignment);
    free(window->workarounds);
}

const struct window_implementation library_implementation = {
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
    .sync_for_thread = sync_for_thread,
    .call_without_target = leave_to_library,
    .attach = leave_to_library,
    .query = query,
    .attribute = attribute,
    .destroy = destroy,
};

static void keep_library_going(enum call call) {
    enum { CALLS_THAT_MAKE_A_POLL = 16 };
    static _Thread_local uint8_t calls;
    if (UNLIKELY(!load_relaxed(noted_workarounds[WORKAROUND_POLLING])) &&
        ++calls == CALLS_THAT_MAKE_A_POLL)
        note_workaround(WORKAROUND_POLLING, CALLSITE(call));
    progress_now_and_then();
}

struct workarounds *workarounds_for(struct window *window) {
    window->workarounds = calloc(1, sizeof *window->workarounds);
    if (!window->workarounds)
        job_out_of_memory();
    return window->workarounds;
}

/* Observers keep the arguments as the program gave them. */
static int create_aligned(const struct call_context *call, const struct window_request *request) {
    struct window *window = call->window;
    struct placement placement = {request->base, request->size, request->unit};
    int refusal = realign(request->comm, window->flavor == FLAVOR_ALLOCATE, &placement,
                          &window->workarounds->realignment);
    if (refusal)
        return raise_on_comm(request->comm, refusal);
    if (window->workarounds->realignment)
        note_workaround(WORKAROUND_BASE, window->created);
    struct call_copy copy;
    struct call_context *aligned = call_copy(&copy, call);
    if (HAS_ROLE(call, base))
        WORD_OF(aligned, base) = (word)placement.base;
    WORD_OF(aligned, size) = (word)placement.size;
    WORD_OF(aligned, unit) = (word)placement.unit;
    return pass_on(aligned);
}

int library_window_create(struct call_context *call, const struct window_request *request) {
    struct window *window = call->window;
    struct workarounds *workarounds = workarounds_for(window);
    window->implementation = &library_implementation;
    bool may_be_misplaced = library_faults.base_alignment && job.common_fixups & FIXUP_LIBRARY &&
                            request->members &&
                            (window->flavor == FLAVOR_CREATE || window->flavor == FLAVOR_ALLOCATE);
    int error = may_be_misplaced ? create_aligned(call, request) : pass_on(call);
    if (error != MPI_SUCCESS || !job.active || job.is_finalized)
        return error;
    MPI_Win win = *LAST_ARGUMENT(call, MPI_Win *);
    if (request->members && library_faults.miscounts_posts)
        workarounds->tokens = post_tokens_for(request, false);
    if (window_stalls_pollers(win))
        window->on_poll = keep_library_going;
    if (!workarounds->realignment || !workarounds->realignment->converts)
        window->inline_path = INLINE_TO_LIBRARY;
    return MPI_SUCCESS;
}
