#include "checker/races/mpi/passive.h"

#include "checker/races/accesses/recording.h"
#include "checker/races/mpi/clock_channel.h"
#include "checker/races/mpi/completion.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/record_batches.h"
#include "checker/races/mpi/slots.h"
#include "checker/wording.h"

/* A window's early lock_alls are compared with the locks of every rank; later ones, where used. */
enum { THOROUGH_LOCK_ALLS = 16, THOROUGH_RANKS = 256 };

/* The first unlocks send their records to other hosts at once, in case the program soon crashes. */
enum { PROMPT_UNLOCKS = 1024 };

static uint64_t key_of_own_lock(const struct race_window *window, const struct target *target) {
    return key_for(window, is_exclusive(target) ? AFTER_EXCLUSIVE_LOCK : AFTER_SHARED_LOCK);
}

/* The lock's earlier holders also come before what was issued before it was granted. `fetched` is
 * NULL unless the epoch is ending. */
static void acquire_lock_clock(struct thread_state *thread, struct race_window *window,
                               struct target *target, struct fetched_clocks *fetched) {
    tick *acquired = blank_copy(thread);
    const uint64_t keys[] = {key_for(window, AFTER_EXCLUSIVE_LOCK),
                             key_for(window, AFTER_SHARED_LOCK)};
    const size_t count = is_exclusive(target) ? 2 : 1;
    if (fetched && window->spans_hosts)
        *fetched = exchange_before_unlock(thread, window, target, key_of_own_lock(window, target),
                                          keys, count, acquired);
    else
        slots_read(thread, window, target, keys, count, acquired);
    thread_acquire(thread, acquired);
    if (!thread_states.is_threaded && !clock_shape.is_folded) /* Steps order its own accesses. */
        acquired[thread->clock_index] = 0;
    if (target->granted)
        clock_join(acquired, target->granted->times);
    const struct clock_snapshot *at_lock = target->lock.epoch.issue_clock;
    if (at_lock && clock_covers(at_lock->times, acquired))
        return;
    snapshot_drop(target->granted);
    target->granted = snapshot_of(acquired);
}

static bool lacks_grant(const struct target *target) {
    return target->needs_grant && (target->has_requested_lock || has_pending(target));
}

/* Once an operation has reached the target, the library has the lock. */
static void note_grant(struct thread_state *thread, struct race_window *window,
                       struct target *target, bool is_remote) {
    if (!lacks_grant(target) || !(target->has_fetches || is_remote))
        return;
    acquire_lock_clock(thread, window, target, NULL);
    target->needs_grant = false;
}

static void begin_epoch(struct race_window *window, struct target *target,
                        const struct pending *epoch) {
    snapshot_drop(target->lock.epoch.issue_clock);
    target->lock.epoch = *epoch;
    snapshot_hold(epoch->issue_clock);
    target->lock.holds++;
    target->needs_grant = is_checked(target);
    target->has_requested_lock &= target->lock.holds > 1;
    if (target->rank == window->common->rank)
        window_copy_pause(&window->copy);
}

/* A library may put off a lock, unless the target's memory can be addressed. */
static void try_grant(struct thread_state *thread, struct race_window *window,
                      struct target *target) {
    bool is_held =
        target->rank == window->common->rank || (is_shared(window) && target->node_rank >= 0);
    if (target->needs_grant && (is_held || !window->spans_hosts))
        acquire_lock_clock(thread, window, target, NULL);
    target->needs_grant &= !is_held;
}

void join_lock_all(struct race_window *window, struct target *target) {
    begin_epoch(window, target, &window->all.epoch);
    target->is_locked_by_all = true;
}

static void check_thread(const struct thread_state *thread, struct race_window *window,
                         const struct epoch_end *last, struct callsite call, int target) {
    if (last->opened.address && last->clock_index != thread->clock_index &&
        !clock_is_after(thread->clock, last->clock_index, last->time))
        report_finding(
            WINDOW_FINDING(window->common, RULE_THREAD_EPOCH_RACE, call,
                           .repaired = window->common->serialiser,
                           .grading = feed ? AS_RULED : AS_WARNING,
                           .hint = feed ? NULL : HINT_FOR_HIDDEN_ATOMICS,
                           .related = {{"holder", "epoch opened", last->opened}}),
            "threads %u and %u lock %s of one window, and only their timing kept them apart",
            last->opened.thread, call.thread, name_locked(target).text);
}

static void note_lock(struct race_window *window, int rank, const struct call_context *context) {
    const struct callsite call = site_of(context);
    const bool exclusive =
        ARGUMENT_OR(context, int, lock_type, MPI_LOCK_SHARED) == MPI_LOCK_EXCLUSIVE;
    struct thread_state *thread = races_enter();
    struct target *target = rank == ALL_TARGETS ? NULL : target_in(window, rank);
    struct race_lock *lock = target ? &target->lock : &window->all;
    if (thread_states.is_threaded) {
        check_thread(thread, window, &window->all.last, call, rank);
        FOR_TARGETS (each, window, rank)
            check_thread(thread, window, &each->lock.last, call, each->rank);
    }
    lock->opened = call;
    struct pending epoch;
    pending_begin(&epoch, thread, call, exclusive ? RECORD_EXCLUSIVE_LOCK : RECORD_SHARED_LOCK,
                  IN_PASSIVE_EPOCH);
    epoch.traits = ARGUMENT_OF(context, int, assertion) & MPI_MODE_NOCHECK ? ASSERTS : 0;
    if (target) {
        begin_epoch(window, target, &epoch);
        snapshot_drop(epoch.issue_clock);
        try_grant(thread, window, target);
    } else if (rank == ALL_TARGETS) {
        snapshot_drop(lock->epoch.issue_clock);
        lock->epoch = epoch;
        lock->holds++;
        bool is_thorough =
            window->lock_alls++ < THOROUGH_LOCK_ALLS && window->rank_map.count <= THOROUGH_RANKS;
        for (int each = 0; each < window->rank_map.count; each++) {
            if (!is_thorough && !is_shared(window) && each != window->common->rank)
                continue;
            if ((target = target_in(window, each)) && !target->is_locked_by_all)
                join_lock_all(window, target);
            if (target)
                try_grant(thread, window, target);
        }
    }
    races_leave();
}

/* The call's window, unless it has a target that is no rank of it. Sets `rank` to the target. */
INLINE struct race_window *window_and_rank(const struct call_context *call, int *rank) {
    *rank = ARGUMENT_OR(call, int, target, ALL_TARGETS);
    struct race_window *window = race_window_of(call);
    return LIKELY(window && (window_has_rank(call->window, *rank) || !HAS_ROLE(call, target)))
               ? window
               : NULL;
}

int observe_lock(struct call_context *call) {
    int error = call_proceed(call);
    int rank = 0;
    struct race_window *window = error == MPI_SUCCESS ? window_and_rank(call, &rank) : NULL;
    if (window)
        note_lock(window, rank, call);
    return error;
}

INLINE void acquire_completed(struct thread_state *thread, const struct target *target) {
    if (UNLIKELY(target->completed))
        thread_assume(thread, target->completed, ASSUMED_OTHER_FLUSH);
}

static void end_epoch(struct thread_state *thread, struct race_window *window,
                      struct target *target, struct callsite call) {
    acquire_completed(thread, target);
    struct fetched_clocks fetched = {0};
    if (lacks_grant(target)) {
        acquire_lock_clock(thread, window, target, &fetched);
        target->needs_grant = false;
    }
    if (has_pending(target))
        pending_complete(thread, window, target, true, call);
    pending_conclude(thread, window, target, &target->lock.epoch, FOR_LOCKS);
    thread_publish(thread);
    if (is_checked(target) && (!window->spans_hosts || !target->needs_grant))
        slots_release(thread, window, target, &(uint64_t){key_of_own_lock(window, target)}, 1);
    if (UNLIKELY(window->spans_hosts))
        acquire_fetched(thread, fetched);
    if (target->rank == window->common->rank && !target->is_locked_by_all)
        release_stores(thread, window);
    if (--target->lock.holds > 0)
        return;
    snapshot_drop(target->granted);
    snapshot_drop(target->lock.epoch.issue_clock);
    target->granted = target->lock.epoch.issue_clock = NULL;
    target->needs_grant = false;
}

/* The next holder must find our clock, which must include the last holder's. So the lock has to be
 * ours before the unlock, which a flush makes sure of. */
static void prepare_unlock(struct thread_state *thread, struct race_window *window, int rank,
                           struct callsite call) {
    static uint64_t unlocks;
    struct target *only = rank == ALL_TARGETS ? NULL : window->targets[rank];
    struct race_lock *lock = only ? &only->lock : &window->all;
    if ((rank != ALL_TARGETS && !only) || lock->holds <= (only && only->is_locked_by_all))
        return;
    bool needs_flush = false;
    FOR_TARGETS (target, window, rank)
        needs_flush |= lacks_grant(target);
    if (needs_flush) {
        races_leave();
        struct activity *activity = enter_at(IN_ACCESS, call, window->common->id, rank);
        activity_leave(activity, window->common->implementation->flush(window->common, rank, true));
        thread = races_enter();
    }
    lock->last = (struct epoch_end){lock->opened, thread->clock_index, thread_stamp(thread)};
    if (only)
        end_epoch(thread, window, only, call);
    else
        lock->holds--;
    for (struct target *target = only ? NULL : window->known; target; target = target->next) {
        if (!target->is_locked_by_all)
            continue;
        target->lock.holds += lock->holds > 0; /* another thread's goes on */
        end_epoch(thread, window, target, call);
        target->is_locked_by_all = lock->holds > 0;
    }
    if (busy_queues && ++unlocks < PROMPT_UNLOCKS)
        batches_send();
    batches_exchange_if_due();
}

int observe_unlock(struct call_context *call) {
    int rank = 0;
    struct race_window *window = window_and_rank(call, &rank);
    if (!window)
        return call_proceed(call);
    prepare_unlock(races_enter(), window, rank, place_of(call));
    races_leave();
    int error = call_proceed(call);
    if (UNLIKELY(error)) /* Its error handler may have freed the window. */
        return error;
    struct thread_state *thread = races_enter();
    FOR_TARGETS (target, window, rank)
        if (target->fetches_stores)
            acquire_after_fetches(thread, window, target);
    races_leave();
    return error;
}

int observe_flush(struct call_context *call) {
    int error = call_proceed(call);
    int rank = 0;
    struct race_window *window = error == MPI_SUCCESS ? window_and_rank(call, &rank) : NULL;
    if (!window)
        return error;
    struct thread_state *thread = races_enter();
    bool is_in_vain = rank != ALL_TARGETS;
    FOR_TARGETS (target, window, rank) {
        acquire_completed(thread, target);
        is_in_vain &= !has_pending(target);
        if (has_pending(target) && target->lock.holds) {
            bool is_remote = !INFO_OF(call)->is_local;
            note_grant(thread, window, target, is_remote);
            pending_complete(thread, window, target, is_remote, place_of(call));
        }
        if (target->fetches_stores)
            acquire_after_fetches(thread, window, target);
    }
    if (is_in_vain) {
        window->last_flushed = rank;
        window->last_flushed_at = ++thread_states.steps;
    }
    races_leave();
    return MPI_SUCCESS;
}

void complete_request(struct thread_state *thread, uint64_t id, int rank, uint64_t issued,
                      struct callsite call) {
    struct race_window *window = handle_map_find(&race_windows_by_id, id);
    struct target *target = window ? window->targets[rank] : NULL;
    if (!target)
        return;
    /* The fetch may be another request's, so this request does not prove the grant. */
    if (target->needs_grant && target->has_fetches)
        acquire_lock_clock(thread, window, target, NULL);
    target->has_requested_lock |= target->has_fetches;
    pending_complete_one(thread, window, target, issued, call);
    if (target->fetches_stores)
        acquire_after_fetches(thread, window, target);
}

/* A flag may have been stored just before the call, or be loaded just after. */
int observe_sync(struct call_context *call) {
    struct race_window *window = race_window_of(call);
    if (!window)
        return call_proceed(call);
    struct thread_state *thread = races_enter();
    window->was_synced = true;
    window_copy_pause(&window->copy);
    release_stores(thread, window);
    if (is_shared(window))
        release_to_host(thread, window);
    if (is_shared(window) && !(feed && recording_covers(site_place(place_of(call).address)))) {
        acquire_from_host(thread, key_for_sync(window));
        /* The load that finds the flag comes later, so the next call reads the slot again. */
        thread->polled_key = key_for_sync(window);
        thread->inbox_version_seen = UINT64_MAX;
    }
    batches_exchange_if_due();
    races_leave();
    return call_proceed(call);
}
