/* Active-target synchronisation: fence, and post, start, complete and wait. */
#include "checker/epochs/epochs.h"
#include "report/coverage.h"
#include "wrappers/wrappers.h"

int wrap_Win_fence(int assertion, MPI_Win win) {
    struct guarded *window = admit(win, CALL_Win_fence);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_fence, win, (assertion, win));
    struct callsite call = CALLSITE(CALL_Win_fence);
    int error =
        check_opening(window, call, ALL_TARGETS, assertion,
                      MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
    if (UNLIKELY(error))
        return error;
    if (UNLIKELY(!fence_is_fast(&window->model, assertion & MPI_MODE_NOPRECEDE))) {
        check_fence(&window->model, call, assertion & MPI_MODE_NOPRECEDE);
        if (!fence_is_fast(&window->model, false) && refuses_misuse(window))
            return raise_on_window(win, MPI_ERR_RMA_SYNC);
    }
    int collective = COLLECTIVE_FENCE |
                     (assertion & MPI_MODE_NOPRECEDE ? COLLECTIVE_NOPRECEDE : 0) |
                     (assertion & MPI_MODE_NOSUCCEED ? COLLECTIVE_NOSUCCEED : 0);
    struct activity *activity =
        enter_window_collective(window->sync, &window->model, call, collective);
    error = window->shared ? shared_fence(window->shared, assertion)
                           : next_layer.Win_fence(assertion, win);
    leave_window_collective(window->sync, &window->model, activity, error);
    if (LIKELY(error == MPI_SUCCESS))
        window_record_fence(&window->model, call, assertion & MPI_MODE_NOSUCCEED);
    return then_handle(error);
}

int wrap_Group_free(MPI_Group *group) {
    atomic_fetch_add_explicit(&group_generation, 1, memory_order_relaxed);
    return next_layer.Group_free(group);
}

/* Returns the error class to refuse the call with, or MPI_SUCCESS. Libraries index their tables
 * with an outsider's undefined rank. */
static NOINLINE int translate(struct guarded *window, struct callsite call,
                              struct group_cache *cache, MPI_Group group,
                              const struct members **members) {
    struct translation found = group_translate(cache, group, window->handle);
    *members = found.members;
    if (window->tokens.tag && call.call == CALL_Win_post)
        note_post_tokens(call);
    switch (found.outcome) {
    case GROUP_TRANSLATED:
        if (found.repeated >= 0)
            report_repeated_member(&window->model, call, found.repeated);
        return MPI_SUCCESS;
    case GROUP_IS_NULL:
        report_null_group(&window->model, call);
        return MPI_ERR_GROUP;
    case GROUP_HAS_OUTSIDER:
        report_outsider(&window->model, call, found.outsider, found.outsider_world_rank);
        return MPI_ERR_GROUP;
    case GROUP_UNKNOWN:
        break;
    }
    coverage_gap("a post or start group could not be read");
    return window->shared ? MPI_ERR_GROUP : MPI_SUCCESS;
}

/* A start inside a start, or a post inside a post. The cache belongs to the first. */
static COLD int open_again(struct guarded *window, struct group_epoch *epoch, struct callsite call,
                           __typeof__(PMPI_Win_start) *open, MPI_Group group, int assertion) {
    struct group_cache scratch = {0};
    const struct members *members = NULL;
    int refusal = translate(window, call, &scratch, group, &members);
    group_cache_destroy(&scratch);
    if (refusal != MPI_SUCCESS || window->shared)
        return raise_on_window(window->handle, refusal ? refusal : MPI_ERR_RMA_SYNC);
    int error = open(group, assertion, window->handle);
    if (error == MPI_SUCCESS) /* There is no telling which targets the library now accepts. */
        group_epoch_set_members(epoch, NULL);
    return error;
}

static COLD int refuse_epoch(const struct guarded *window, struct group_epoch *epoch, int error) {
    group_epoch_close(epoch);
    return raise_on_window(window->handle, error);
}

/* Gives a claimed epoch its members; or closes it again, and raises and returns the error. */
INLINE int admit_group(struct guarded *window, struct group_epoch *epoch, struct callsite call,
                       struct group_cache *cache, MPI_Group group) {
    const struct members *members = group_recall(cache, group);
    int refusal = LIKELY(members) ? MPI_SUCCESS : translate(window, call, cache, group, &members);
    if (UNLIKELY(refusal != MPI_SUCCESS))
        return refuse_epoch(window, epoch, refusal);
    group_epoch_set_members(epoch, members);
    return MPI_SUCCESS;
}

/* NULL if the epoch's group could not be read. */
INLINE struct sync_state *sync_state_for(const struct guarded *window,
                                         const struct members *members) {
    return LIKELY(members) ? window->sync : NULL;
}

INLINE int start(struct guarded *window, struct callsite call, MPI_Group group, int assertion) {
    const struct members *targets = load_relaxed(window->model.start.members);
    struct sync_state *sync = sync_state_for(window, targets);
    CROSS_CHECK(sync, pair_start(sync, call, targets, assertion & MPI_MODE_NOCHECK));
    if (LIKELY(sync))
        channel_collect(0);
    struct activity *activity = enter_at(IN_ACCESS, call, window->model.id, ALL_TARGETS);
    int error = MPI_SUCCESS;
    if (window->shared)
        error = shared_start(window->shared, group, assertion, targets);
    else if (window->tokens.tag && targets)
        error = start_with_tokens(&window->tokens, group, assertion, window->handle, targets);
    else
        error = next_layer.Win_start(group, assertion, window->handle);
    if (UNLIKELY(error != MPI_SUCCESS))
        CROSS_CHECK(sync, unpair_start(sync, targets));
    return activity_leave(activity, error);
}

INLINE int post(struct guarded *window, struct callsite call, MPI_Group group, int assertion) {
    /* A library may need a few turns to bring in a letter, and an early start is known by it alone.
     */
    enum { LOOKS_FOR_EARLY_START = 4 };
    const struct members *origins = load_relaxed(window->model.post.members);
    struct sync_state *sync = sync_state_for(window, origins);
    bool nocheck = assertion & MPI_MODE_NOCHECK;
    /* It never waits, but an error handler must know which call has failed. */
    struct activity *activity = enter_at(IDLE, call, window->model.id, ALL_TARGETS);
    int error = MPI_SUCCESS;
    if (window->shared)
        error = shared_post(window->shared, group, assertion, origins);
    else if (window->tokens.tag && origins)
        error = post_with_tokens(&window->tokens, group, assertion, window->handle, origins);
    else
        error = next_layer.Win_post(group, assertion, window->handle);
    if (UNLIKELY(activity_leave(activity, error) != MPI_SUCCESS || !sync))
        return error;
    channel_collect(sync->spans_hosts *
                    (nocheck && is_sampled(sync->posts + 1) ? LOOKS_FOR_EARLY_START : 1));
    CROSS_CHECK(sync, (pair_post(sync, call, origins, nocheck, own_activity()->collectives),
                       exposure_begin(sync, call, origins)));
    return MPI_SUCCESS;
}

/* The mail comes first: a lock's notice proves something only while the epoch is open. */
INLINE void end_exposure(struct guarded *window, const struct members *origins) {
    struct sync_state *sync = window->sync;
    read_channel(sync);
    CROSS_CHECK(sync, (end_pairing(sync, SIDE_POST, origins), exposure_end(sync)));
    activity_end_polling();
    if (UNLIKELY(window->lists_regions))
        note_progress(window, 0, false);
    group_epoch_close(&window->model.post);
}

int wrap_Win_start(MPI_Group group, int assertion, MPI_Win win) {
    struct guarded *window = admit(win, CALL_Win_start);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_start, win, (group, assertion, win));
    struct window *model = &window->model;
    struct callsite call = CALLSITE(CALL_Win_start);
    int error = check_opening(window, call, ALL_TARGETS, assertion, MPI_MODE_NOCHECK);
    if (UNLIKELY(error))
        return error;
    struct callsite earlier = group_epoch_claim(model, &model->start, call);
    if (UNLIKELY(earlier.address || !group_epoch_is_fast(model))) {
        check_start(model, call, earlier);
        if (earlier.address)
            return open_again(window, &model->start, call, next_layer.Win_start, group, assertion);
        if (refuses_misuse(window))
            return refuse_epoch(window, &model->start, MPI_ERR_RMA_SYNC);
    }
    error = admit_group(window, &model->start, call, &window->start_groups, group);
    if (LIKELY(error == MPI_SUCCESS))
        error = start(window, call, group, assertion);
    if (LIKELY(error == MPI_SUCCESS))
        window_cancel_fence(model);
    else
        group_epoch_close(&model->start);
    return then_handle(error);
}

int wrap_Win_post(MPI_Group group, int assertion, MPI_Win win) {
    struct guarded *window = admit(win, CALL_Win_post);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_post, win, (group, assertion, win));
    struct window *model = &window->model;
    struct callsite call = CALLSITE(CALL_Win_post);
    int error = check_opening(window, call, ALL_TARGETS, assertion,
                              MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT);
    if (UNLIKELY(error))
        return error;
    struct callsite earlier = group_epoch_claim(model, &model->post, call);
    if (UNLIKELY(earlier.address || !group_epoch_is_fast(model))) {
        check_post(model, call, earlier);
        if (earlier.address)
            return open_again(window, &model->post, call, next_layer.Win_post, group, assertion);
        if (load_relaxed(model->fence) == FENCE_CONFIRMED && refuses_misuse(window))
            return refuse_epoch(window, &model->post, MPI_ERR_RMA_SYNC);
    }
    error = admit_group(window, &model->post, call, &window->post_groups, group);
    if (LIKELY(error == MPI_SUCCESS))
        error = post(window, call, group, assertion);
    if (LIKELY(error == MPI_SUCCESS))
        store_relaxed(model->fence_exposes, false);
    else
        group_epoch_close(&model->post);
    return then_handle(error);
}

int wrap_Win_complete(MPI_Win win) {
    struct guarded *window = admit(win, CALL_Win_complete);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_complete, win, (win));
    note_closing(window, CALL_Win_complete, ALL_TARGETS);
    if (UNLIKELY(!load_relaxed(window->model.start.open)))
        report_complete_without_start(&window->model, CALLSITE(CALL_Win_complete));
    const struct members *targets = load_relaxed(window->model.start.members);
    if (UNLIKELY(window->shared && !targets))
        return raise_on_window(win, MPI_ERR_RMA_SYNC);
    struct activity *activity = enter_access(window, CALL_Win_complete, ALL_TARGETS);
    int error =
        window->shared ? shared_complete(window->shared, targets) : next_layer.Win_complete(win);
    if (UNLIKELY(activity_leave(activity, error) != MPI_SUCCESS))
        return error;
    CROSS_CHECK(window->sync, end_pairing(window->sync, SIDE_START, targets));
    if (!load_relaxed(window->model.post.open)) /* or else the wait will */
        read_channel(window->sync);
    group_epoch_close(&window->model.start);
    return MPI_SUCCESS;
}

int wrap_Win_wait(MPI_Win win) {
    struct guarded *window = admit(win, CALL_Win_wait);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_wait, win, (win));
    note_closing(window, CALL_Win_wait, ALL_TARGETS);
    if (UNLIKELY(!load_relaxed(window->model.post.open)))
        report_wait_without_post(&window->model, CALLSITE(CALL_Win_wait));
    const struct members *origins = load_relaxed(window->model.post.members);
    if (UNLIKELY(window->shared && !origins))
        return raise_on_window(win, MPI_ERR_RMA_SYNC);
    struct activity *activity =
        enter_call(IN_EXPOSURE, CALL_Win_wait, window->model.id, ALL_TARGETS);
    int error = window->shared ? shared_wait(window->shared, origins) : next_layer.Win_wait(win);
    if (LIKELY(activity_leave(activity, error) == MPI_SUCCESS))
        end_exposure(window, origins);
    return error;
}

int wrap_Win_test(MPI_Win win, int *done) {
    struct guarded *window = admit(win, CALL_Win_test);
    if (UNLIKELY(!window))
        return PASS_UNKNOWN(Win_test, win, (win, done));
    if (UNLIKELY(!load_relaxed(window->model.post.open)))
        report_wait_without_post(&window->model, CALLSITE(CALL_Win_test));
    const struct members *origins = load_relaxed(window->model.post.members);
    if (UNLIKELY(window->shared && !origins))
        return raise_on_window(win, MPI_ERR_RMA_SYNC);
    int error = window->shared ? shared_test(window->shared, origins, done)
                               : next_layer.Win_test(win, done);
    if (error == MPI_SUCCESS && *done) {
        note_closing(window, CALL_Win_test, ALL_TARGETS);
        end_exposure(window, origins);
    } else if (error == MPI_SUCCESS) {
        activity_note_poll(window->model.id, CALLSITE(CALL_Win_test).address);
    }
    return error;
}
