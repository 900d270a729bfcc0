#include "checker/races/mpi/pending.h"

#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/completion.h"
#include "checker/races/mpi/delivery.h"

enum { HINT_BITS = 12, LOOK_BACK = 4 };

static uint32_t hints[1 << HINT_BITS]; /* where an address may be in its list already */

struct completed_access pending_instant(struct thread_state *thread, struct callsite call,
                                        enum record_kind kind, uint32_t traits) {
    const uint64_t step = pending_new_step();
    struct completed_access access = {.record = {{.rank = job.rank,
                                                  thread->clock_index,
                                                  (uint8_t)kind,
                                                  IN_PASSIVE_EPOCH,
                                                  .traits = traits},
                                                 known_site_of(call)->code,
                                                 thread_stamp(thread),
                                                 .thread = call.thread,
                                                 .flushed_instead = -1,
                                                 .issued = step,
                                                 .done = step,
                                                 thread_snapshot(thread)},
                                      .share = thread->share};
    if (access.record.issue_clock)
        access.record.knowledge =
            knowledge_in(access.record.issue_clock, thread->clock_index) % (1U << KNOWLEDGE_BITS);
    else
        note_forgetting(&access.record);
    return access;
}

void pending_count_own(int change) {
    pending_count += (size_t)change;
    pending_tally.at_rank[job.rank] += (uint32_t)change;
}

void pending_meet_buffers(struct race_window *window, const struct completed_access *message) {
    if (!pending_tally.buffers.stores && !record_writes(&message->record))
        return;
    pending_tally.buffers.have_met = true;
    deliver_to_buffers(window, message);
}

INLINE bool is_alike(const struct pending *old, const struct pending *fresh) {
    return old->kind == fresh->kind && old->issue_clock == fresh->issue_clock &&
           old->issuer == fresh->issuer && !old->is_requested &&
           old->site.offset == fresh->site.offset && old->site.module == fresh->site.module &&
           old->site.stack == fresh->site.stack && old->traits == fresh->traits &&
           old->reduction == fresh->reduction && old->element == fresh->element &&
           old->phase == fresh->phase && old->is_in_window == fresh->is_in_window;
}

/* The old access races with whatever the new one would, and not with the new one itself. */
INLINE bool repeats(const struct pending *old, const struct pending *fresh) {
    return old->bytes.first == fresh->bytes.first && old->bytes.end == fresh->bytes.end &&
           fresh->kind != RECORD_PUT && fresh->kind != RECORD_STORE &&
           old->checksum == fresh->checksum && is_alike(old, fresh);
}

INLINE bool continues(const struct pending *old, const struct pending *fresh) {
    return old->bytes.end == fresh->bytes.first && old->issued > pending_tally.last_completion &&
           is_alike(old, fresh);
}

INLINE bool merge(struct pending_list *list, const struct pending *fresh, uint32_t hint) {
    if (hint < list->count && repeats(&list->items[hint], fresh))
        return true;
    for (size_t i = list->count; i-- > 0 && i + LOOK_BACK >= list->count;)
        if (continues(&list->items[i], fresh)) {
            list->items[i].bytes.end = fresh->bytes.end;
            list->items[i].checksum += fresh->checksum;
            return true;
        }
    return false;
}

static bool grow(struct pending_list *list) {
    struct pending *items = budget_grow_array(list->items, &list->room, sizeof *items);
    list->items = items ? items : list->items;
    return items;
}

/* For a full list. To take its accesses as complete can only add order. */
static COLD bool spill(struct race_window *window, struct target *target, struct pending_list *list,
                       const struct pending *fresh) {
    FORGET_AT(fresh->site);
    if (target->needs_grant || fresh->epoch == IN_START_EPOCH)
        thread_assume_order(fresh->issuer);
    pending_end_early(fresh->issuer, window, target);
    return grow(list);
}

/* A whole copy would stall on loads that are wider than the stores before them. */
INLINE void copy(struct pending *to, const struct pending *from) {
    to->bytes.first = from->bytes.first;
    to->bytes.end = from->bytes.end;
    to->site = from->site;
    to->issued = from->issued;
    to->issue_time = from->issue_time;
    to->checksum = from->checksum;
    to->issue_clock = from->issue_clock;
    to->issuer = from->issuer;
    to->thread = from->thread;
    to->phase = from->phase;
    to->kind = from->kind;
    to->epoch = from->epoch;
    to->reduction = from->reduction;
    to->element = from->element;
    to->traits = from->traits;
    to->is_requested = from->is_requested;
    to->is_in_window = from->is_in_window;
}

void pending_add(struct race_window *window, struct target *target, bool ends_locally,
                 const struct pending *pending) {
    struct pending_list *list = ends_locally ? &target->until_local : &target->until_remote;
    if (is_local(pending->kind)) {
        pending_tally.buffers.first_issued =
            pending_buffers ? pending_tally.buffers.first_issued : pending->issued;
        pending_tally.buffers.last_issued = pending->issued;
        if (UNLIKELY(feed))
            watch_buffer(pending->issuer, pending->bytes);
    }
    if (list->count && !pending->is_requested) {
        uint32_t *hint = &hints[hash_slot(
            pending->bytes.first + pending->site.offset + pending->site.stack, HINT_BITS)];
        if (merge(list, pending, *hint))
            return;
        *hint = (uint32_t)list->count;
    }
    if (UNLIKELY(list->count == list->room) && !grow(list) && !spill(window, target, list, pending))
        return;
    copy(&list->items[list->count++], pending);
    snapshot_hold(pending->issue_clock);
    pending_count_at(target, pending, 1);
    target->has_fetches |= ends_locally && !is_local(pending->kind);
}
