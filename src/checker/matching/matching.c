#include "checker/matching/matching.h"

#include "checker/arguments/subscriptions.h"
#include "checker/deadlock/watchdog.h"
#include "lifecycle/exit_policy.h"
#include "mpi/job.h"
#include "report/coverage.h"
#include "report/log.h"
#include "state/comm_naming.h"
#include "state/thread_level.h"
#include "state/traffic.h"
#include "state/window_implementation.h"
#include "transport/node_setup.h"

static void read_message(const struct control_message *message) {
    _Atomic bool *guard = sync_states_enter();
    struct sync_state *sync = sync_state_find(message->window);
    if (message->kind == MESSAGE_SEQUENCE_ENTRY)
        read_sequence_entry(message);
    else if (message->kind == MESSAGE_FINAL_COUNT)
        read_final_count(sync, message);
    else if (sync && message->kind == MESSAGE_ASSERTION)
        read_assertion(sync, message);
    else if (sync && (message->kind == MESSAGE_SUBSCRIPTION || message->kind == MESSAGE_DETACHED))
        read_subscription_message(sync, message);
    else if (sync)
        read_notice(sync, message);
    biased_lock_leave(guard);
}

void announce_open_epoch(void) {
    CROSS_CHECK(job.cross_checks, exposure_announce_late());
}

void match_creation(struct window *window, const struct rank_map *members, int rank) {
    if (!job.cross_checks)
        return;
    node_state->has_seen_rma = true;
    _Atomic bool *guard = sync_states_enter();
    struct sync_state *sync = window->sync =
        sync_state_open(window->id, members, rank, job.any_thread_multiple);
    if (sync)
        sync->created = window->created;
    if (sync && !job.any_thread_multiple)
        check_order(sync, window->created, COLLECTIVE_CREATION);
    biased_lock_leave(guard);
    channel_collect_all(!host.is_whole_job);
}

static void attach_window(struct window *window) {
    window->sync->window = window;
    window->sync->grants_at_once = window->implementation->is_synchronous;
    window->sync->mixes_locks = window->implementation->mixes_locks;
    exposure_prepare(window->sync, window);
}

void match_created(struct window *window) {
    CROSS_CHECK(window->sync, attach_window(window));
}

void match_free(struct window *window, struct callsite call) {
    CROSS_CHECK(window->sync, close_pairings(window->sync, call));
}

void match_gone(struct window *window) {
    CROSS_CHECK(window->sync, sync_state_retire(window->sync));
}

void match_lock(struct window *window, struct callsite call, int target) {
    CROSS_CHECK(window->sync, exposure_check_lock(window->sync, call, target));
}

void match_failed_lock(struct window *window, int target) {
    CROSS_CHECK(window->sync, exposure_forget_lock(window->sync, target));
}

void match_unlock(struct window *window, int target) {
    struct callsite lock = lock_table_site(&window->locks, target);
    read_channel(window->sync);
    if (lock.address)
        CROSS_CHECK(window->sync, exposure_check_unlock(window->sync, lock, target));
}

static enum thread_model thread_model(void) {
    if (callers.level == LEVEL_SERIALIZED)
        return CALLERS_IN_TURN;
    return callers.level == LEVEL_MULTIPLE ? CALLERS_AT_ONCE : ONE_CALLER;
}

void matching_start(const char *job_id) {
    if (job.everyone == MPI_COMM_NULL)
        return;
    /* All members of a communicator must agree on whether its messages are counted. */
    if (!traffic_start(job.size, job.thread_multiple))
        job_out_of_memory();
    name_first_comms();
    job.cross_checks = job.lowest_checks > CHECKS_OFF && node_setup();
    if (!job.cross_checks) {
        if (job.options.checks > CHECKS_OFF)
            coverage_gap(job.lowest_checks > CHECKS_OFF
                             ? "there was no memory to compare epochs between ranks"
                             : "epochs are not compared between ranks, since some have checks off");
        return;
    }
    log_share(&node_state->node_findings);
    channel_start(read_message);
    own_activity();
    struct watch_orders orders = {.ranks = job.size,
                                  .threads = thread_model(),
                                  .requests = {sizeof(MPI_Request), (uintptr_t)MPI_REQUEST_NULL},
                                  .options = &job.options,
                                  .any_enforces = job.any_enforces,
                                  .job_id = job_id,
                                  .last_words = summarise_before_watchdog_exit};
    if (!watchdog_start(&orders))
        coverage_gap("no thread could be started to watch for deadlocks");
}

void matching_end(struct callsite finalize) {
    if (!job.cross_checks)
        return;
    _Atomic bool *guard = sync_states_enter();
    for (struct sync_state *sync = sync_states_first(); sync; sync = sync->hh.next)
        close_pairings(sync, finalize);
    biased_lock_leave(guard);
    channel_send();

    struct activity *activity = own_activity();
    dependency_store(&activity->dependencies[0],
                     (struct wait_dependency){.kind = DEPENDENCY_FINALIZE, .call = CALL_Finalize});
    finalize.call = CALL_Finalize;
    enter_at(IN_DEPENDENCIES, finalize, 0, 1);
    channel_settle();
    activity_leave(activity, 0);
    watchdog_stop();
    job.cross_checks = false;
}
