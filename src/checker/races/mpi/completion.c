#include "checker/races/mpi/completion.h"

#include "checker/races/core/checksum.h"
#include "checker/races/core/known_sites.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/pending_counts.h"
#include "checker/races/sampling/watches.h"
#include "os/modules.h"
#include "os/safe_read.h"
#include "state/freed_memory.h"

#include <stdlib.h>

INLINE void release(const struct target *target, struct pending *pending) {
    if (is_local(pending->kind))
        watches_end_in(pending->bytes);
    pending_count_at(target, pending, -1);
    snapshot_drop(pending->issue_clock);
    pending->issue_clock = NULL;
}

/* The accesses that one call completes at one target. */
struct batch {
    struct thread_state *thread;
    struct race_window *window;
    struct target *target;
    struct callsite call; /* no address if they never complete */
    uint32_t call_id;     /* in stack_table.h */
    uint64_t done;
    bool has_update;
    struct clock_snapshot *without_grant; /* the latest issue clock that the grant was added to */
    struct clock_snapshot *whole;
};

INLINE struct batch open_batch(struct thread_state *thread, struct race_window *window,
                               struct target *target, struct callsite call) {
    return (struct batch){thread,
                          window,
                          target,
                          call,
                          call.address ? known_site_of(call)->id : 0,
                          .done = pending_new_step()};
}

INLINE void close_batch(const struct batch *batch) {
    snapshot_drop(batch->without_grant);
    snapshot_drop(batch->whole);
    if (UNLIKELY(load_relaxed(reported_buffer_count)) && pending_buffers == 0)
        store_relaxed(reported_buffer_count, 0);
    if (UNLIKELY(feed || pending_tally.buffers.have_met || has_sampled_buffers) &&
        pending_buffers == 0) {
        pending_tally.buffers.have_met = false;
        delivery_forget_buffers();
    }
}

static struct clock_snapshot *with_grant(struct batch *batch, struct clock_snapshot *issue_clock) {
    if (issue_clock != batch->without_grant) {
        snapshot_drop(batch->without_grant);
        snapshot_drop(batch->whole);
        batch->without_grant = snapshot_hold(issue_clock);
        batch->whole = snapshot_of_both(issue_clock->times, batch->target->granted->times);
    }
    return batch->whole;
}

INLINE tick completion_time(const struct batch *batch, const struct pending *pending) {
    return LIKELY(pending->issuer == batch->thread)
               ? thread_stamp(batch->thread)
               : thread_stamp_for(batch->thread, pending->issuer);
}

INLINE struct completed_access access_of(struct batch *batch, const struct pending *pending,
                                         tick time) {
    const struct race_window *window = batch->window;
    const struct target *target = batch->target;
    bool is_elsewhere = window->last_flushed_at > pending->issued &&
                        window->last_flushed != target->rank && window->last_flushed <= INT16_MAX;
    bool was_flushed = target->flushed_locally_at > pending->issued &&
                       (pending->kind == RECORD_PUT || pending->kind == RECORD_ACCUMULATE);
    struct clock_snapshot *issue_clock =
        UNLIKELY(target->granted) ? with_grant(batch, pending->issue_clock) : pending->issue_clock;
    return (struct completed_access){
        pending->bytes,
        {{window->common->id, job.rank, pending->issuer->clock_index, pending->kind, pending->epoch,
          pending->reduction, pending->element, pending->phase,
          pending->traits | (was_flushed ? FLUSHED_LOCALLY : 0U)},
         pending->site,
         time,
         pending->epoch == IN_START_EPOCH && !is_local(pending->kind) ? target->exposure : 0,
         target->rank,
         pending->thread,
         (int16_t)(is_elsewhere ? window->last_flushed : -1),
         (uint16_t)batch->call.call,
         batch->call_id,
         smaller((uint64_t)(time - pending->issue_time), MOST_LAG) % (MOST_LAG + 1),
         (issue_clock ? knowledge_in(issue_clock, pending->issuer->clock_index) : 0) %
             (1U << KNOWLEDGE_BITS),
         pending->issued,
         batch->done,
         issue_clock},
        window->bases[target->rank],
        pending->issuer->share,
        .is_latest = false};
}

static void sum_again(void *context) {
    struct pending *copy = context;
    copy->checksum = checksum_of(copy->bytes);
}

INLINE bool has_changed(const struct pending *buffer) {
    struct pending now;
    now.bytes = buffer->bytes;
    return !safe_read_may_try(now.bytes.first, now.bytes.end - now.bytes.first) ||
           !safe_read(sum_again, &now) || now.checksum != buffer->checksum;
}

/* Most buffers meet nothing, and need no record. */
INLINE void end_buffer(struct batch *batch, const struct pending *pending, tick time) {
    bool is_modified = pending->kind == RECORD_LOAD && batch->call.address &&
                       !gpu_runtime_is_loaded() && has_changed(pending);
    bool meets_others = pending_tally.buffers.have_met ||
                        (pending_tally.buffers.first_issued != pending_tally.buffers.last_issued &&
                         pending_tally.buffers.stores);
    const bool meets_accesses = feed || has_sampled_buffers;
    if (LIKELY(!meets_accesses && !is_modified && !meets_others && !pending->is_in_window))
        return;
    struct completed_access access = access_of(batch, pending, time);
    if (UNLIKELY(!access.record.issue_clock)) {
        note_forgetting(&access.record);
        return;
    }
    bool has_raced = meets_accesses && deliver_to_accesses(&access);
    if (meets_others) {
        pending_tally.buffers.have_met = true;
        access.is_latest = pending_buffers == 1;
        has_raced |= deliver_to_buffers(batch->window, &access);
    }
    if (is_modified && !has_raced)
        report_modified_origin(&batch->window->subject, &access, batch->call);
    if (pending->is_in_window) {
        access.is_latest = pending_tally.at_rank[job.rank] == 1;
        deliver_to_own_memory(batch->window, &access);
    }
}

static unsigned traits_of_lock(const struct target *target) {
    if (!target->lock.holds || !is_checked(target))
        return 0;
    return UNDER_LOCK | (is_exclusive(target) ? UNDER_EXCLUSIVE_LOCK : 0);
}

INLINE void end_at_target(struct batch *batch, const struct pending *pending, tick time) {
    struct completed_access access = access_of(batch, pending, time);
    if (UNLIKELY(!access.record.issue_clock)) {
        note_forgetting(&access.record);
        return;
    }
    access.is_latest = pending_tally.at_rank[batch->target->world_rank] == 1;
    if (UNLIKELY(batch->window->spans_hosts))
        access.record.access_class.traits |= traits_of_lock(batch->target);
    deliver(batch->window, batch->target, &access);
    if (pending->epoch == IN_PASSIVE_EPOCH || batch->has_update || !record_writes(&access.record))
        return;
    batch->has_update = true; /* One update is enough to show that MPI_MODE_NOPUT was false. */
    access.bytes = window_address(batch->window->common->id, FOR_UPDATES);
    access.record.access_class =
        (struct access_class){batch->window->common->id, job.rank, pending->issuer->clock_index,
                              RECORD_UPDATE, .epoch = pending->epoch};
    deliver(batch->window, batch->target, &access);
}

/* Another thread's flush would have completed the access too, had that come first. */
static COLD void leave_for_flushes(struct target *target, struct thread_state *issuer, tick time) {
    if (!target->completed && !(target->completed = calloc(1, clock_bytes()))) {
        thread_states_assume_all_in_order();
        return;
    }
    thread_publish(issuer);
    if (target->completed[issuer->clock_index] < time)
        target->completed[issuer->clock_index] = time;
}

INLINE void end(struct batch *batch, struct pending *pending) {
    tick time = completion_time(batch, pending);
    if (UNLIKELY(pending->issuer->released_at >= pending->issued) &&
        pending->epoch == IN_PASSIVE_EPOCH)
        leave_for_flushes(batch->target, pending->issuer, time);
    if (is_local(pending->kind))
        end_buffer(batch, pending, time);
    else
        end_at_target(batch, pending, time);
    release(batch->target, pending);
}

static void empty(struct pending_list *list, size_t room_kept) {
    list->count = list->completed = 0;
    if (list->room <= room_kept)
        return;
    budget_free_array(list->items, list->room, sizeof *list->items);
    *list = (struct pending_list){0};
}

INLINE void end_all(struct batch *batch, struct pending_list *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].issue_clock)
            end(batch, &list->items[i]);
    empty(list, SMALL_ARRAY);
}

void pending_complete(struct thread_state *thread, struct race_window *window,
                      struct target *target, bool is_remote, struct callsite call) {
    struct batch batch = open_batch(thread, window, target, call);
    end_all(&batch, &target->until_local);
    target->has_fetches = false;
    if (is_remote)
        end_all(&batch, &target->until_remote);
    else
        target->flushed_locally_at = batch.done;
    close_batch(&batch);
}

static void drop_completed(struct pending_list *list) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].issue_clock)
            list->items[kept++] = list->items[i];
    list->count = kept;
    list->completed = 0;
}

void pending_complete_one(struct thread_state *thread, struct race_window *window,
                          struct target *target, uint64_t issued, struct callsite call) {
    struct pending_list *list = &target->until_local;
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].issued < issued)
            low = middle + 1;
        else
            high = middle;
    }
    struct batch batch = open_batch(thread, window, target, call);
    for (; low < list->count && list->items[low].issued == issued; low++, list->completed++)
        if (list->items[low].issue_clock)
            end(&batch, &list->items[low]);
    if (2 * list->completed > list->count)
        drop_completed(list);
    target->has_fetches &= list->count > 0;
    target->flushed_locally_at = batch.done;
    close_batch(&batch);
}

void pending_conclude(struct thread_state *thread, struct race_window *window,
                      struct target *target, const struct pending *pending,
                      enum window_address where) {
    if (!pending->issue_clock)
        return;
    struct batch batch = open_batch(thread, window, target, (struct callsite){0});
    struct completed_access access = access_of(&batch, pending, completion_time(&batch, pending));
    access.bytes = window_address(window->common->id, where);
    access.record.exposure = 0;
    access.is_latest = true;
    if (access.record.issue_clock)
        deliver(window, target, &access);
    close_batch(&batch);
}

static void discard_all(const struct target *target, struct pending_list *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].issue_clock)
            release(target, &list->items[i]);
    empty(list, 0);
}

void pending_discard(struct target *target) {
    discard_all(target, &target->until_local);
    discard_all(target, &target->until_remote);
    target->has_fetches = false;
}

void pending_end_early(struct thread_state *thread, struct race_window *window,
                       struct target *target) {
    bool awaits_post = load_relaxed(window->common->start.open);
    if (!target->needs_grant && !awaits_post)
        pending_complete(thread, window, target, true, (struct callsite){0});
    pending_discard(target);
}

void pending_abandon(struct thread_state *thread, struct race_window *window) {
    FOR_TARGETS (target, window, ALL_TARGETS)
        if (has_pending(target))
            pending_end_early(thread, window, target);
}

void pending_abandon_all(struct thread_state *thread) {
    for (struct race_window *window = race_windows; window; window = window->next)
        pending_abandon(thread, window);
}
