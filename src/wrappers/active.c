/* Active-target synchronisation: fence, and post, start, complete and wait. */
#include "checker/arguments/dynamic.h"
#include "checker/epochs/epochs.h"
#include "lifecycle/error_handlers.h"
#include "report/coverage.h"
#include "state/groups.h"
#include "wrappers/window_calls.h"
#include "wrappers/wrappers.h"

INLINE int fence(struct call_context *call) {
    struct window *window = window_of_call(call);
    if (UNLIKELY(!window))
        return pass_unknown(call);
    struct callsite site = site_of(call);
    int assertion = ARGUMENT_OF(call, int, assertion);
    int error =
        check_opening(call, site, ALL_TARGETS, assertion,
                      MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
    if (UNLIKELY(error))
        return error;
    if (UNLIKELY(!fence_overlaps_nothing(window, assertion & MPI_MODE_NOPRECEDE))) {
        check_fence(window, site, assertion & MPI_MODE_NOPRECEDE);
        if (!fence_overlaps_nothing(window, false) && (error = refuse(window, MISUSE_WRONG_EPOCH)))
            return error;
    }
    int collective = COLLECTIVE_FENCE |
                     (assertion & MPI_MODE_NOPRECEDE ? COLLECTIVE_NOPRECEDE : 0) |
                     (assertion & MPI_MODE_NOSUCCEED ? COLLECTIVE_NOSUCCEED : 0);
    struct activity *activity = enter_window_collective(window, site, collective);
    error =
        leave_window_collective(window, activity, window->implementation->fence(window, assertion));
    if (LIKELY(error == MPI_SUCCESS))
        window_record_fence(window, site, assertion & MPI_MODE_NOSUCCEED);
    return handle_any_error(error);
}

int wrap_Win_fence(int assertion, MPI_Win win) {
    return HANDLE(fence, Win_fence, assertion, win);
}

int wrap_Group_free(MPI_Group *group) {
    atomic_fetch_add_explicit(&group_generation, 1, memory_order_relaxed);
    return next_layer.Group_free(group);
}

/* Returns the error class to refuse the call with, or MPI_SUCCESS. Libraries index their tables
 * with an outsider's undefined rank. */
static NOINLINE int translate(struct window *window, struct callsite site,
                              struct group_cache *cache, MPI_Group group,
                              const struct members **members) {
    struct translation found = group_translate(cache, group, handle_of(window));
    *members = found.members;
    switch (found.outcome) {
    case GROUP_TRANSLATED:
        if (found.members->repeated >= 0)
            report_repeated_member(window, site, found.members->repeated);
        return MPI_SUCCESS;
    case GROUP_IS_NULL:
        report_null_group(window, site);
        return MPI_ERR_GROUP;
    case GROUP_HAS_OUTSIDER:
        report_outsider(window, site, found.outsider, found.outsider_world_rank);
        return MPI_ERR_GROUP;
    case GROUP_UNKNOWN:
        break;
    }
    coverage_gap("a post or start group could not be read");
    return error_class_of(window, MISUSE_UNREADABLE_GROUP);
}

/* A start inside a start, or a post inside a post. The epoch's cache belongs to the first. */
static COLD int open_again(struct call_context *call, struct group_epoch *epoch) {
    struct window *window = call->window;
    struct group_cache scratch = {0};
    const struct members *members = NULL;
    int error =
        translate(window, site_of(call), &scratch, ARGUMENT_OF(call, MPI_Group, group), &members);
    group_cache_destroy(&scratch);
    error = error ? raise_on_window(handle_of(window), error) : refuse(window, MISUSE_UNMATCHED);
    /* If the library accepts the call, there is no telling which members the epoch has. */
    if (!error && !(error = pass_on(call)))
        group_epoch_set_members(epoch, NULL);
    return error;
}

INLINE int start(struct window *window, struct callsite site, MPI_Group group, int assertion) {
    const struct members *targets = load_relaxed(window->start.members);
    match_start(window, site, targets, assertion & MPI_MODE_NOCHECK);
    struct activity *activity = enter_at(IN_ACCESS, site, window->id, ALL_TARGETS);
    int error = window->implementation->start(window, group, assertion, targets);
    if (LIKELY(activity_leave(activity, error) == MPI_SUCCESS))
        window_cancel_fence(window);
    else
        match_failed_start(window, targets);
    return error;
}

INLINE int post(struct window *window, struct callsite site, MPI_Group group, int assertion) {
    const struct members *origins = load_relaxed(window->post.members);
    /* A post never waits, but an error handler must know which call has failed. */
    struct activity *activity = enter_at(IDLE, site, window->id, ALL_TARGETS);
    int error = window->implementation->post(window, group, assertion, origins);
    if (LIKELY(activity_leave(activity, error) == MPI_SUCCESS)) {
        match_post(window, site, origins, assertion & MPI_MODE_NOCHECK);
        store_relaxed(window->fence_exposes, false);
    }
    return error;
}

INLINE int open_group_epoch(struct call_context *call) {
    const bool is_post = call->id == CALL_Win_post;
    struct window *window = window_of_call(call);
    if (UNLIKELY(!window))
        return pass_unknown(call);
    struct callsite site = site_of(call);
    MPI_Group group = ARGUMENT_OF(call, MPI_Group, group);
    int assertion = ARGUMENT_OF(call, int, assertion);
    int error = check_opening(call, site, ALL_TARGETS, assertion,
                              MPI_MODE_NOCHECK | (is_post ? MPI_MODE_NOSTORE | MPI_MODE_NOPUT : 0));
    if (UNLIKELY(error))
        return error;

    struct group_epoch *epoch = is_post ? &window->post : &window->start;
    struct callsite earlier = group_epoch_claim(window, epoch, site);
    if (UNLIKELY(earlier.address || !group_epoch_overlaps_nothing(window))) {
        (is_post ? check_post : check_start)(window, site, earlier);
        if (earlier.address)
            return WITH_COPY(open_again, call, epoch);
        if (!is_post || load_relaxed(window->fence) == FENCE_CONFIRMED)
            error = error_class_of(window, is_post ? MISUSE_POST_IN_FENCE : MISUSE_WRONG_EPOCH);
    }
    const struct members *members = group_cache_find(&epoch->groups, group);
    if (UNLIKELY(!members && !error))
        error = translate(window, site, &epoch->groups, group, &members);
    if (UNLIKELY(error)) {
        group_epoch_close(epoch);
        return raise_on_window(handle_of(window), error);
    }

    group_epoch_set_members(epoch, members);
    error = is_post ? post(window, site, group, assertion) : start(window, site, group, assertion);
    if (UNLIKELY(error))
        group_epoch_close(epoch);
    return handle_any_error(error);
}

int wrap_Win_start(MPI_Group group, int assertion, MPI_Win win) {
    return HANDLE(open_group_epoch, Win_start, group, assertion, win);
}

int wrap_Win_post(MPI_Group group, int assertion, MPI_Win win) {
    return HANDLE(open_group_epoch, Win_post, group, assertion, win);
}

INLINE int complete(struct call_context *call) {
    struct window *window = window_of_call(call);
    if (UNLIKELY(!window))
        return pass_unknown(call);
    note_closing(call, ALL_TARGETS);
    if (UNLIKELY(!load_relaxed(window->start.open)))
        report_unopened(window, site_of(call));
    const struct members *targets = load_relaxed(window->start.members);
    int error = LIKELY(targets) ? MPI_SUCCESS : refuse(window, MISUSE_UNMATCHED);
    if (UNLIKELY(error))
        return error;
    struct activity *activity = enter_access(call, ALL_TARGETS);
    error = activity_leave(activity, window->implementation->complete(window, targets));
    if (LIKELY(error == MPI_SUCCESS)) {
        match_complete(window, targets);
        group_epoch_close(&window->start);
    }
    return error;
}

int wrap_Win_complete(MPI_Win win) {
    return HANDLE(complete, Win_complete, win);
}

/* Before a wait or a test. Returns an error that has been raised. */
INLINE int check_exposure(const struct call_context *call, const struct members *origins) {
    if (UNLIKELY(!load_relaxed(call->window->post.open)))
        report_unopened(call->window, site_of(call));
    return LIKELY(origins) ? MPI_SUCCESS : refuse(call->window, MISUSE_UNMATCHED);
}

INLINE void end_exposure(struct window *window, const struct members *origins) {
    match_wait(window, origins);
    activity_end_polling();
    if (UNLIKELY(window->directory))
        dynamic_note_progress(window, 0, false);
    group_epoch_close(&window->post);
}

INLINE int await(struct call_context *call) {
    struct window *window = window_of_call(call);
    if (UNLIKELY(!window))
        return pass_unknown(call);
    note_closing(call, ALL_TARGETS);
    const struct members *origins = load_relaxed(window->post.members);
    int error = check_exposure(call, origins);
    if (UNLIKELY(error))
        return error;
    struct activity *activity = enter_waiting(call, IN_EXPOSURE, window->id, ALL_TARGETS);
    error = activity_leave(activity, window->implementation->wait(window, origins));
    if (LIKELY(error == MPI_SUCCESS))
        end_exposure(window, origins);
    return error;
}

int wrap_Win_wait(MPI_Win win) {
    return HANDLE(await, Win_wait, win);
}

INLINE int test(struct call_context *call) {
    struct window *window = window_of_call(call);
    if (UNLIKELY(!window))
        return pass_unknown(call);
    const struct members *origins = load_relaxed(window->post.members);
    int *done = ARGUMENT_OF(call, int *, flag);
    int error = check_exposure(call, origins);
    if (UNLIKELY(error || (error = window->implementation->test(window, origins, done))))
        return error;
    if (*done) {
        note_closing(call, ALL_TARGETS);
        end_exposure(window, origins);
    } else {
        activity_note_poll(window->id, site_of(call).address);
    }
    return MPI_SUCCESS;
}

int wrap_Win_test(MPI_Win win, int *done) {
    return HANDLE(test, Win_test, win, done);
}
