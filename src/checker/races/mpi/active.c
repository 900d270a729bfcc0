#include "checker/races/mpi/active.h"

#include "checker/races/mpi/clock_channel.h"
#include "checker/races/mpi/clock_exchange.h"
#include "checker/races/mpi/completion.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/record_batches.h"
#include "os/clock.h"
#include "util/arithmetic.h"

static void begin_noput(struct thread_state *thread, struct race_window *window, int assertion,
                        enum record_epoch epoch, struct callsite call) {
    snapshot_drop(window->noput.issue_clock);
    window->noput.issue_clock = NULL;
    if (assertion & MPI_MODE_NOPUT && !(assertion & MPI_MODE_NOSUCCEED))
        pending_begin(&window->noput, thread, call, RECORD_NOPUT, epoch);
}

static void end_noput(struct thread_state *thread, struct race_window *window,
                      enum record_epoch epoch) {
    struct target *own = window->noput.issue_clock ? target_in(window, window->common->rank) : NULL;
    if (own && window->noput.epoch == epoch)
        pending_conclude(thread, window, own, &window->noput, FOR_UPDATES);
    snapshot_drop(window->noput.issue_clock);
    window->noput.issue_clock = NULL;
}

static void before_fence(struct race_window *window, int assertion, struct callsite call) {
    struct thread_state *thread = races_enter();
    if (assertion & MPI_MODE_NOSTORE)
        window_copy_compare(&window->copy, call);
    FOR_TARGETS (target, window, ALL_TARGETS)
        if (has_pending(target) && !target->lock.holds)
            pending_complete(thread, window, target, true, call);
    end_noput(thread, window, IN_FENCE_EPOCH);
    if (busy_queues)
        batches_send();
    races_leave();
}

static void after_fence(struct race_window *window, int assertion, struct callsite call) {
    /* The library's fence need not be a barrier, so a rank that never comes is waited for here. */
    struct activity *activity =
        enter_at(IN_WINDOW_COLLECTIVE, call, window->common->id, ALL_TARGETS);
    struct thread_state *thread = races_enter();
    bool has_settled = exchange_clocks_on_window(thread, window);
    window_copy_report(&window->copy, thread, &window->subject, window->common->rank, call);
    if (has_settled)
        delivery_retire();
    window_copy_begin(&window->copy, thread, call);
    begin_noput(thread, window, assertion, IN_FENCE_EPOCH, call);
    races_leave();
    activity_leave(activity, 0);
}

/* Across hosts, a passive epoch's put may have come before its record. */
static void before_post(struct race_window *window, int assertion, struct callsite call) {
    if (!(assertion & MPI_MODE_NOSTORE) || window->spans_hosts)
        return;
    races_enter();
    window_copy_compare(&window->copy, call);
    races_leave();
}

static NOINLINE void after_post(struct race_window *window, int assertion, struct callsite call) {
    const struct members *origins = load_relaxed(window->common->post.members);
    struct thread_state *thread = races_enter();
    window_copy_report(&window->copy, thread, &window->subject, window->common->rank, call);
    begin_noput(thread, window, assertion, IN_START_EPOCH, call);
    window->origin_count =
        origins ? (int)smaller((size_t)origins->count, (size_t)window->rank_map.count) : 0;
    window->posts = window->posts % UINT32_MAX + 1;
    for (int i = 0; i < window->origin_count; i++) {
        window->origins[i] = origins->ranks[i];
        clock_channel_send_clock(
            rank_map_at(&window->rank_map, origins->ranks[i]),
            (struct label){window->common->id, TAG_POST, .exposure = window->posts}, thread);
    }
    races_leave();
}

/* The library may wait for the post too, but only an epoch with operations has to. With
 * MPI_MODE_NOCHECK it has been made, unless the program is wrong. */
static bool acquire_post(struct thread_state *thread, struct race_window *window,
                         struct target *target) {
    uint64_t timeout_ns = window->starts_unchecked ? CLOCK_TIMEOUT : UINT64_MAX;
    if (!has_pending(target) || target->has_lost_post)
        timeout_ns = 0;
    for (target->posts_unread++; target->posts_unread > 0; target->posts_unread--) {
        struct clock_message *message =
            await_clock_from(target->world_rank, window->common->id, TAG_POST, timeout_ns);
        target->has_lost_post = !message && has_pending(target);
        if (!message)
            return false;
        if (target->posts_unread == 1 && has_pending(target)) {
            thread_acquire(thread, message->times);
            target->granted = snapshot_of(message->times);
            target->exposure = message->label.exposure;
        }
        clock_channel_discard(target->world_rank, message);
    }
    return target->granted;
}

void discard_unread_posts(const struct race_window *window) {
    FOR_TARGETS (target, window, ALL_TARGETS)
        for (struct clock_message *message = NULL;
             target->posts_unread > 0 &&
             (message =
                  await_clock_from(target->world_rank, window->common->id, TAG_POST, MILLISECOND));
             target->posts_unread--)
            clock_channel_discard(target->world_rank, message);
}

static void complete_at(struct thread_state *thread, struct race_window *window,
                        struct target *target, struct callsite call) {
    if (target->lock.holds) /* The program is wrong, and has been told. */
        return;
    if (acquire_post(thread, window, target)) {
        pending_complete(thread, window, target, true, call);
    } else if (has_pending(target)) {
        pending_discard(target);
        thread_assume_order(thread);
    }
    snapshot_drop(target->granted);
    target->granted = NULL;
    if (window->spans_hosts)
        batches_send_to(target->world_rank);
}

static NOINLINE void before_complete(struct race_window *window, struct callsite call) {
    const struct members *targets = load_relaxed(window->common->start.members);
    if (!targets)
        return;
    struct activity *activity = enter_at(IN_ACCESS, call, window->common->id, ALL_TARGETS);
    struct thread_state *thread = races_enter();
    window_copy_pause(&window->copy);
    for (int i = 0; i < targets->count; i++) {
        struct target *target = target_in(window, targets->ranks[i]);
        if (target)
            complete_at(thread, window, target, call);
    }
    for (int i = 0; i < targets->count; i++)
        clock_channel_send_clock(rank_map_at(&window->rank_map, targets->ranks[i]),
                                 (struct label){window->common->id, .tag = TAG_COMPLETE}, thread);
    if (busy_queues)
        batches_send();
    races_leave();
    activity_leave(activity, 0);
}

static NOINLINE void after_wait(struct race_window *window, struct callsite call) {
    struct thread_state *thread = races_enter();
    for (int i = 0; i < window->origin_count; i++) {
        int from = rank_map_at(&window->rank_map, window->origins[i]);
        struct clock_message *message =
            await_clock_from(from, window->common->id, TAG_COMPLETE, CLOCK_TIMEOUT);
        if (message) {
            thread_acquire(thread, message->times);
            clock_channel_discard(from, message);
        } else {
            thread_assume_order(thread);
        }
    }
    window->origin_count = 0;
    end_noput(thread, window, IN_START_EPOCH);
    window_copy_begin(&window->copy, thread, call);
    races_leave();
}

int observe_active(struct call_context *call) {
    struct race_window *window = race_window_of(call);
    if (!window)
        return call_proceed(call);
    const int assertion = ARGUMENT_OR(call, int, assertion, 0);
    const struct callsite site = site_of(call);
    if (call->id == CALL_Win_fence)
        before_fence(window, assertion, site);
    else if (call->id == CALL_Win_post)
        before_post(window, assertion, site);
    else if (call->id == CALL_Win_complete)
        before_complete(window, site);
    int error = call_proceed(call);
    if (error != MPI_SUCCESS)
        return error;
    if (call->id == CALL_Win_fence)
        after_fence(window, assertion, site);
    else if (call->id == CALL_Win_post)
        after_post(window, assertion, site);
    else if (call->id == CALL_Win_start)
        window->starts_unchecked = assertion & MPI_MODE_NOCHECK;
    else if (call->id == CALL_Win_wait ||
             (call->id == CALL_Win_test && *ARGUMENT_OF(call, int *, flag)))
        after_wait(window, site);
    return error;
}
