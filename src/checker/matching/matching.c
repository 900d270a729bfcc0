#include "checker/matching/matching.h"

#include "mpi/job.h"
#include "state/window_implementation.h"

static void receive_message(int from, void *payload, size_t size) {
    (void)from, (void)size;
    const struct matching_message *message = payload;
    _Atomic bool *held = sync_states_enter();
    struct sync_state *sync = sync_state_find(message->window);
    if (message->topic == MESSAGE_COLLECTIVE)
        read_collective(message);
    else if (message->topic == MESSAGE_FINAL_COUNT)
        read_final_count(sync, message);
    else if (sync && message->topic == MESSAGE_ASSERTION)
        read_assertion(sync, message);
    else if (sync)
        read_notice(sync, message);
    biased_lock_leave(held);
}

void announce_open_epoch(void) {
    CROSS_CHECK(job.cross_checks, exposure_announce_late());
}

void match_creation(struct window *window, const struct comm *comm) {
    if (!job.cross_checks)
        return;
    host_windows()->has_seen_rma = true;
    _Atomic bool *held = sync_states_enter();
    struct sync_state *sync = window->sync =
        sync_state_open(window->id, &comm->rank_map, comm->rank, job.any_thread_multiple);
    if (sync) {
        sync->created = window->created;
        sync->comm_id = comm->id;
    }
    if (sync && !job.any_thread_multiple)
        check_order(sync, window->created, COLLECTIVE_CREATION);
    biased_lock_leave(held);
    control_channel_receive_slowly(!host.is_whole_job);
}

static void attach_window(struct sync_state *sync, struct window *window) {
    static const _Atomic bool always = true;
    sync->window = window;
    sync->grants_at_once = window->implementation->is_synchronous;
    sync->mixes_locks = window->implementation->mixes_locks;
    window->may_be_exposed =
        sync->spans_hosts ? &always : &host_windows()->posted[sync->id % POSTED_FLAGS];
}

void match_created(struct window *window) {
    CROSS_CHECK(window->sync, attach_window(window->sync, window));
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
    match_messages(window->sync);
    if (lock.address)
        CROSS_CHECK(window->sync, exposure_check_unlock(window->sync, lock, target));
}

void matching_start(void) {
    matching_message_kind = message_add_kind(receive_message);
}

void matching_end(struct callsite finalize) {
    _Atomic bool *held = sync_states_enter();
    for (struct sync_state *sync = sync_states; sync; sync = sync->hh.next)
        close_pairings(sync, finalize);
    biased_lock_leave(held);
    control_channel_send();
}
