#include "checker/races/mpi/pending.h"

#include "checker/races/accesses/watched_memory.h"
#include "checker/races/core/checksum.h"
#include "checker/races/mpi/delivery.h"
#include "os/modules.h"
#include "os/safe_read.h"

#include <stdlib.h>

enum { HINT_BITS = 12, LOOK_BACK = 4 };

static size_t total;
static uint32_t *at_rank; /* how many touch each rank's memory */
static uint64_t last_completion;
static uint32_t hints[1 << HINT_BITS]; /* where an address may be in its list already */

static struct {
    size_t count;
    size_t stores;
    uint64_t first_issued; /* since there was none */
    uint64_t last_issued;
} buffers;

bool pending_start(void) {
    at_rank = calloc((size_t)job.size, sizeof *at_rank);
    return at_rank;
}

bool pending_exists(void) {
    return total;
}

bool pending_has_buffers(void) {
    return buffers.count;
}

uint64_t pending_step_aside(void) {
    return last_completion = ++strands.steps;
}

INLINE bool is_buffer(const struct pending *pending) {
    return pending->kind == DEED_LOAD || pending->kind == DEED_STORE;
}

INLINE void count(const struct target *target, const struct pending *pending, int change) {
    total += (size_t)change;
    if (!is_buffer(pending)) {
        at_rank[target->world_rank] += (uint32_t)change;
        return;
    }
    buffers.count += (size_t)change;
    buffers.stores += pending->kind == DEED_STORE ? (size_t)change : 0;
    at_rank[job.rank] += pending->is_in_window ? (uint32_t)change : 0;
}

INLINE void release(const struct target *target, struct pending *pending) {
    count(target, pending, -1);
    knowledge_drop(pending->knew);
    pending->knew = NULL;
}

/* The accesses that one call completes at one target. */
struct batch {
    struct strand *strand;
    struct race_window *window;
    struct target *target;
    struct callsite call; /* no address if they never complete */
    uint64_t done;
    bool has_update;
    struct knowledge *bare; /* the latest that the target's grant was added to, and the result */
    struct knowledge *whole;
};

static struct batch open_batch(struct strand *strand, struct race_window *window,
                               struct target *target, struct callsite call) {
    return (struct batch){strand,      window, target, call, last_completion = ++strands.steps,
                          .bare = NULL};
}

static void close_batch(const struct batch *batch) {
    knowledge_drop(batch->bare);
    knowledge_drop(batch->whole);
    if (buffers.count == 0 && delivery_has_buffers())
        delivery_forget_buffers();
    if (UNLIKELY(feed) && buffers.count == 0 && unwatch_buffers())
        delivery_forget_accesses((struct stretch){0, FIRST_WINDOW_ADDRESS});
}

static struct knowledge *with_grant(struct batch *batch, struct knowledge *knew) {
    if (knew != batch->bare) {
        knowledge_drop(batch->bare);
        knowledge_drop(batch->whole);
        batch->bare = knowledge_hold(knew);
        batch->whole = knowledge_of(knew->times);
        if (batch->whole)
            clock_join(batch->whole->times, batch->target->granted->times);
    }
    return batch->whole;
}

INLINE struct arrival arrival_of(struct batch *batch, const struct pending *pending) {
    const struct race_window *window = batch->window;
    const struct target *target = batch->target;
    bool is_elsewhere =
        window->last_flushed_at > pending->issued && window->last_flushed != target->rank;
    bool was_flushed = target->flushed_locally_at > pending->issued &&
                       (pending->kind == DEED_PUT || pending->kind == DEED_ACCUMULATE);
    return (struct arrival){
        pending->bytes,
        {{window->id, job.rank, pending->issuer->lane, pending->kind, pending->epoch,
          pending->reduction, pending->element, pending->phase,
          pending->traits | (was_flushed ? FLUSHED_LOCALLY : 0U)},
         pending->site,
         LIKELY(pending->issuer == batch->strand)
             ? strand_stamp(batch->strand)
             : strand_stamp_for(batch->strand, pending->issuer),
         pending->epoch == IN_START_EPOCH && !is_buffer(pending) ? target->exposure : 0,
         target->rank,
         is_elsewhere ? window->last_flushed : -1,
         pending->thread,
         pending->issued,
         batch->done,
         UNLIKELY(target->granted) ? with_grant(batch, pending->knew) : pending->knew},
        window->bases[target->rank],
        pending->issuer->share,
        .is_latest = false};
}

static void sum_again(void *context) {
    struct pending *copy = context;
    copy->checksum = checksum_of(copy->bytes);
}

static void end_buffer(struct batch *batch, const struct pending *pending,
                       struct arrival *arrival) {
    struct race_window *window = batch->window;
    bool has_raced = UNLIKELY(feed) && (delivery_has_accesses() || watches_threads()) &&
                     deliver_to_accesses(arrival);
    if (pending->kind == DEED_LOAD && !gpu_runtime_is_loaded() && batch->call.address &&
        !has_raced) {
        struct pending now = *pending;
        if (UNLIKELY(!safe_read_may_try(now.bytes.first, now.bytes.end - now.bytes.first) ||
                     !safe_read(sum_again, &now) || now.checksum != pending->checksum))
            report_modified_origin(&window->scene, arrival, batch->call);
    }
    if (buffers.first_issued != buffers.last_issued && (buffers.stores || delivery_has_buffers())) {
        arrival->is_latest = buffers.count == 1;
        deliver_to_buffers(window, arrival);
    }
    if (pending->is_in_window) {
        arrival->is_latest = at_rank[job.rank] == 1;
        deliver_to_own_memory(window, arrival);
    }
}

/* One is enough to show that MPI_MODE_NOPUT was false. */
static void tell_of_update(struct batch *batch, struct arrival arrival) {
    batch->has_update = true;
    arrival.bytes = window_address(batch->window->id, FOR_UPDATES);
    struct nature *nature = &arrival.deed.nature;
    *nature = (struct nature){nature->window, nature->rank, nature->lane, DEED_UPDATE,
                              .epoch = nature->epoch};
    deliver(batch->window, batch->target, &arrival);
}

/* Another thread's flush would have completed it too, had that come first. */
static COLD void leave_for_flushes(struct target *target, struct strand *issuer, tick time) {
    if (!target->completed && !(target->completed = calloc(1, clock_bytes()))) {
        strands_assume_all_in_order();
        return;
    }
    issuer->is_published = true;
    if (target->completed[issuer->lane] < time)
        target->completed[issuer->lane] = time;
}

INLINE void end(struct batch *batch, struct pending *pending) {
    struct arrival arrival = arrival_of(batch, pending);
    if (UNLIKELY(pending->issuer->released_at >= pending->issued) &&
        pending->epoch == IN_PASSIVE_EPOCH)
        leave_for_flushes(batch->target, pending->issuer, arrival.deed.time);
    if (UNLIKELY(!arrival.deed.knew)) {
        note_forgetting(&arrival.deed);
    } else if (is_buffer(pending)) {
        end_buffer(batch, pending, &arrival);
    } else {
        arrival.is_latest = at_rank[batch->target->world_rank] == 1;
        deliver(batch->window, batch->target, &arrival);
        if (pending->epoch != IN_PASSIVE_EPOCH && !batch->has_update && deed_writes(&arrival.deed))
            tell_of_update(batch, arrival);
    }
    release(batch->target, pending);
}

static void empty(struct pendings *list, size_t room_kept) {
    list->count = list->completed = 0;
    if (list->room <= room_kept)
        return;
    budget_free_array(list->items, list->room, sizeof *list->items);
    *list = (struct pendings){0};
}

INLINE void end_all(struct batch *batch, struct pendings *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].knew)
            end(batch, &list->items[i]);
    empty(list, SMALL_ARRAY);
}

void pending_complete(struct strand *strand, struct race_window *window, struct target *target,
                      bool is_remote, struct callsite call) {
    struct batch batch = open_batch(strand, window, target, call);
    end_all(&batch, &target->until_local);
    target->has_fetches = false;
    if (is_remote)
        end_all(&batch, &target->until_remote);
    else
        target->flushed_locally_at = batch.done;
    close_batch(&batch);
}

static void drop_completed(struct pendings *list) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].knew)
            list->items[kept++] = list->items[i];
    list->count = kept;
    list->completed = 0;
}

void pending_complete_one(struct strand *strand, struct race_window *window, struct target *target,
                          uint64_t issued, struct callsite call) {
    struct pendings *list = &target->until_local;
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (list->items[middle].issued < issued)
            low = middle + 1;
        else
            high = middle;
    }
    struct batch batch = open_batch(strand, window, target, call);
    for (; low < list->count && list->items[low].issued == issued; low++, list->completed++)
        if (list->items[low].knew)
            end(&batch, &list->items[low]);
    if (2 * list->completed > list->count)
        drop_completed(list);
    target->has_fetches &= list->count > 0;
    target->flushed_locally_at = batch.done;
    close_batch(&batch);
}

void pending_conclude(struct strand *strand, struct race_window *window, struct target *target,
                      const struct pending *pending, enum window_address where) {
    if (!pending->knew)
        return;
    struct batch batch = open_batch(strand, window, target, (struct callsite){0});
    struct arrival arrival = arrival_of(&batch, pending);
    arrival.bytes = window_address(window->id, where);
    arrival.deed.exposure = 0;
    arrival.is_latest = true;
    if (arrival.deed.knew)
        deliver(window, target, &arrival);
    close_batch(&batch);
}

void pending_discard(struct target *target) {
    struct pendings *lists[] = {&target->until_local, &target->until_remote};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (struct pending *each = lists[i]->items;
             each && each < lists[i]->items + lists[i]->count; each++)
            if (each->knew)
                release(target, each);
        empty(lists[i], 0);
    }
    target->has_fetches = false;
}

/* Its lock or post may be still to come, with what that tells. */
static void end_early(struct strand *strand, struct race_window *window, struct target *target) {
    bool awaits_post = window->guarded && PEEK(window->guarded->model.start.open);
    if (!target->needs_grant && !awaits_post)
        pending_complete(strand, window, target, true, (struct callsite){0});
    pending_discard(target);
}

void pending_abandon(struct strand *strand, struct race_window *window) {
    for (int i = 0; i < window->known_count; i++)
        if (has_pending(known_target(window, i)))
            end_early(strand, window, known_target(window, i));
}

static void abandon_window(void *window, void *strand) {
    pending_abandon(strand, window);
}

void pending_abandon_all(struct strand *strand) {
    handle_map_visit(&race_windows, abandon_window, strand);
}

INLINE bool is_akin(const struct pending *old, const struct pending *new) {
    return old->kind == new->kind && old->knew == new->knew && old->issuer == new->issuer &&
           !old->is_requested && old->site.offset == new->site.offset &&
           old->site.module == new->site.module && old->traits == new->traits &&
           old->reduction == new->reduction && old->element == new->element &&
           old->phase == new->phase && old->is_in_window == new->is_in_window;
}

/* The old one races with whatever the new one would, and not with the new one itself. */
INLINE bool repeats(const struct pending *old, const struct pending *new) {
    return old->bytes.first == new->bytes.first &&
           old->bytes.end == new->bytes.end &&new->kind != DEED_PUT &&new->kind != DEED_STORE &&
           old->checksum == new->checksum &&is_akin(old, new);
}

INLINE bool continues(const struct pending *old, const struct pending *new) {
    return old->bytes.end == new->bytes.first && old->issued > last_completion &&is_akin(old, new);
}

INLINE bool merge(struct pendings *list, const struct pending *new, uint32_t hint) {
    if (hint < list->count && repeats(&list->items[hint], new))
        return true;
    for (size_t i = list->count; i-- > 0 && i + LOOK_BACK >= list->count;)
        if (continues(&list->items[i], new)) {
            list->items[i].bytes.end = new->bytes.end;
            list->items[i].checksum += new->checksum;
            return true;
        }
    return false;
}

static bool grow(struct pendings *list) {
    struct pending *items = budget_grow_array(list->items, &list->room, sizeof *items);
    if (items)
        list->items = items;
    return items;
}

/* To take them as complete can only add order. */
static COLD bool spill(struct race_window *window, struct target *target, struct pendings *list,
                       const struct pending *new) {
    note_forgetting(&(struct deed){.nature.rank = job.rank, .site = new->site});
    if (target->needs_grant || new->epoch == IN_START_EPOCH)
        strand_assume_order(new->issuer);
    end_early(new->issuer, window, target);
    return grow(list);
}

/* A whole copy would stall on loads that are wider than the stores before them. */
INLINE void copy(struct pending *to, const struct pending *from) {
    to->bytes.first = from->bytes.first;
    to->bytes.end = from->bytes.end;
    to->site = from->site;
    to->issued = from->issued;
    to->checksum = from->checksum;
    to->knew = from->knew;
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
    struct pendings *list = ends_locally ? &target->until_local : &target->until_remote;
    if (is_buffer(pending)) {
        buffers.first_issued = buffers.count ? buffers.first_issued : pending->issued;
        buffers.last_issued = pending->issued;
        if (UNLIKELY(feed))
            watch_buffer(pending->issuer, pending->bytes);
    }
    if (list->count && !pending->is_requested) {
        uint32_t *hint = &hints[hash_slot(pending->bytes.first + pending->site.offset, HINT_BITS)];
        if (merge(list, pending, *hint))
            return;
        *hint = (uint32_t)list->count;
    }
    if (UNLIKELY(list->count == list->room) && !grow(list) && !spill(window, target, list, pending))
        return;
    copy(&list->items[list->count++], pending);
    knowledge_hold(pending->knew);
    count(target, pending, 1);
    target->has_fetches |= ends_locally && !is_buffer(pending);
}
