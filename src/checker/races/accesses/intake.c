#include "checker/races/accesses/intake.h"

#include "checker/races/accesses/guard_zones.h"
#include "checker/races/accesses/handovers.h"
#include "checker/races/accesses/polling.h"
#include "checker/races/accesses/vector_lanes.h"
#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/record_batches.h"
#include "checker/races/mpi/slots.h"
#include "report/coverage.h"

struct intake {
    struct thread_state *thread;
    const struct recorder *recorder;
    const struct run *run;
    uint64_t named_key; /* of the run whose site the record has */
    struct access_record record;
    enum { INBOXES_UNREAD, INBOXES_HAVE_NEWS, INBOXES_ARE_KNOWN } inboxes;
};

static bool polls(const struct run *run, const struct race_window *window) {
    if (run->key & ACCESS_STORES)
        return false;
    if (run->key & ACCESS_IS_ATOMIC)
        return true;
    enum polling polling = polling_of_load(site_of_run(run), run->key & ACCESS_IN_CALL);
    bool repeats =
        run->key & ACCESS_REPEATS && load_relaxed(window->common->fence) < FENCE_TENTATIVE;
    return polling == POLLS_SURELY || (could_be_flag(run) && (polling || repeats));
}

/* A quick test, which does not look at the windows. */
static bool may_synchronise(const struct run *run) {
    if (run->key & (ACCESS_STORES | ACCESS_IS_ATOMIC))
        return run->key & ACCESS_IS_ATOMIC;
    return run->end - run->first <= LARGEST_LOAD_WITH_KEYS ||
           polling_of_load(site_of_run(run), run->key & ACCESS_IN_CALL) == POLLS_SURELY;
}

static struct address_range at_owner(const struct watched_range *range,
                                     struct address_range bytes) {
    return (struct address_range){bytes.first + range->shift, bytes.end + range->shift};
}

static const void *site_with_callers(const struct recorder *recorder, const struct run *run) {
    const void *places[MAX_STACK] = {(const void *)site_of_run(run)};
    size_t count = 1;
    unsigned number = context_of_run(run);
    for (; number > OUTERMOST_CONTEXT && count < MAX_STACK;
         number = recorder->contexts[number].outer) {
        const void *address = (const void *)recorder->contexts[number].address;
        const void *given[MAX_STACK];
        size_t depth = smaller(site_places(address, given), MAX_STACK - count);
        memcpy(places + count, given, depth * sizeof *given);
        count += depth;
    }
    return number == UNKNOWN_CONTEXT ? places[0] : stack_of_access(places, count);
}

static void name_site(struct intake *intake) {
    bool stores = intake->run->key & ACCESS_STORES;
    intake->record.access_class.kind = stores ? RECORD_STORE : RECORD_LOAD;
    if (intake->named_key == intake->run->key)
        return;
    intake->record.site =
        known_site_of((struct callsite){site_with_callers(intake->recorder, intake->run),
                                        .call = stores ? CALL_store : CALL_load})
            ->code;
    const bool may_skip = !(intake->run->key & (ACCESS_STORES | ACCESS_IN_CALL)) &&
                          load_may_skip_lanes(site_of_run(intake->run) - 1);
    intake->record.access_class.traits = BY_PROGRAM | (may_skip ? MAY_SKIP_LANES : 0);
    intake->named_key = intake->run->key;
}

static struct callsite place_of_run(const struct run *run) {
    return (struct callsite){(const void *)site_of_run(run), .call = CALL_load};
}

/* Every flag's clock is in an inbox too, so most loads need look no further. */
static bool flags_may_have_news(struct intake *intake) {
    if (intake->inboxes == INBOXES_UNREAD)
        intake->inboxes = clock_covers(intake->thread->clock, copy_inboxes(intake->thread))
                              ? INBOXES_ARE_KNOWN
                              : INBOXES_HAVE_NEWS;
    return intake->inboxes == INBOXES_HAVE_NEWS;
}

/* Processes that wait for each other through shared memory may be in any order. */
static void look_for_polling(const struct watched_range *range, struct address_range common,
                             void *context) {
    struct intake *intake = context;
    if (range->zone)
        return;
    const bool is_poll = polls(intake->run, range->window);
    const bool waits = is_poll || intake->run->key & ACCESS_IS_ATOMIC;
    struct target *target = target_in(range->window, range->rank);
    if (!target)
        return;
    if (is_poll && !flag_set_add(&target->polled_flags, at_owner(range, common))) {
        name_site(intake);
        note_forgetting(&intake->record);
    }
    if (waits && is_shared(range->window) && !clock_is_after_all(intake->thread->clock)) {
        note_assumption_at(ASSUMED_SHARED_SYNC, place_of_run(intake->run));
        thread_put_after_all(intake->thread);
    }
    if (range->rank == range->window->common->rank && flags_may_have_news(intake))
        acquire_after_load(intake->thread, range->window, target, common,
                           waits ? place_of_run(intake->run) : (struct callsite){0});
}

/* The traits of the first of `bytes`, which is cut to those that share them. A process may reset a
 * flag that it has seen, also as a part of a larger store. */
static unsigned flag_traits(const struct target *target, bool stores, struct address_range *bytes) {
    unsigned traits =
        flag_set_find(&target->fetched_flags, *bytes, &bytes->end) ? FOLLOWS_FETCH : 0;
    if (stores && flag_set_find(&target->polled_flags, *bytes, &bytes->end))
        traits |= SEES_FLAG;
    return traits;
}

/* A fetch can no longer tell from the records whether it has seen a store. */
static void note_lost_stores(void) {
    static bool is_noted;
    if (!is_noted)
        count_unsubmitted_accesses(1);
    is_noted = true;
}

/* An access that is assumed to be after everything may follow one that is not submitted yet. */
static void deliver_to_window(const struct watched_range *range, struct address_range common,
                              void *context) {
    struct intake *intake = context;
    struct race_window *window = range->window;
    if (range->zone) {
        check_guard_zone(range->zone, intake->run, common,
                         site_with_callers(intake->recorder, intake->run));
        return;
    }
    const struct target *target = target_in(window, range->rank);
    if (!target || (is_shared(window) && clock_is_after_all(intake->thread->clock))) {
        note_lost_stores();
        return;
    }
    name_site(intake);
    const struct address_range whole = at_owner(range, common);
    struct completed_access access = {whole, intake->record, window->bases[range->rank],
                                      intake->thread->share, .is_latest = !pending_count};
    access.record.access_class.window = window->common->id;
    access.record.went_to = range->rank;
    if (range->rank == window->common->rank && window->origin_count > 0)
        access.record.exposure = window->posts;
    const unsigned traits =
        access.record.access_class.traits | (polls(intake->run, window) ? SEES_FLAG : 0);
    for (; access.bytes.first < whole.end;
         access.bytes = (struct address_range){access.bytes.end, whole.end}) {
        access.record.access_class.traits =
            traits | flag_traits(target, intake->run->key & ACCESS_STORES, &access.bytes);
        deliver(window, target, &access);
    }
}

/* All runs are taken to have come after the log's polling, whose flag may give order. */
static void deliver_runs(struct intake *intake, const struct recorder *recorder) {
    const struct run *end = recorder->log + recorder->log_count;
    for (intake->run = recorder->log; intake->run < end; intake->run++)
        if (may_synchronise(intake->run))
            visit_watched_ranges(bytes_of(intake->run), look_for_polling, intake);
    if (intake->thread->polled_key || !races.sees_all_loads)
        read_inboxes(intake->thread);
    if (!feed->use && watches_threads)
        find_handovers(intake->thread, recorder);
    if (recorder->has_overflowed) /* A load that was lost may have found a flag. */
        thread_assume_order(intake->thread);
    if (recorder->is_overtaken || recorder->has_overflowed)
        note_lost_stores();
    if (recorder->is_overtaken) {
        keep_dropped_stores(intake->thread, recorder);
        return;
    }
    intake->record = (struct access_record){{.rank = job.rank,
                                             .clock_index = intake->thread->clock_index,
                                             .epoch = IN_PASSIVE_EPOCH,
                                             .traits = BY_PROGRAM},
                                            .time = thread_stamp(intake->thread),
                                            .flushed_instead = -1,
                                            .thread = thread_id(),
                                            .issue_clock = thread_snapshot(intake->thread)};
    intake->named_key = 0;
    if (intake->record.issue_clock)
        intake->record.knowledge =
            knowledge_in(intake->record.issue_clock, intake->thread->clock_index) %
            (1U << KNOWLEDGE_BITS);
    intake->record.issued = intake->record.done = pending_new_step();
    bool has_buffers = pending_buffers;
    for (intake->run = recorder->log; intake->record.issue_clock && intake->run < end;
         intake->run++) {
        struct address_range bytes = bytes_of(intake->run);
        visit_watched_ranges(bytes, deliver_to_window, intake);
        if ((has_buffers || watches_threads) && may_touch_buffer(bytes)) {
            name_site(intake);
            deliver_to_accesses(&(struct completed_access){
                bytes, intake->record, .share = intake->thread->share, .is_latest = !has_buffers});
        }
    }
    if (recorder->has_overflowed || !intake->record.issue_clock) {
        intake->run = end - 1;
        name_site(intake);
        note_forgetting(&intake->record);
    }
    snapshot_drop(intake->record.issue_clock);
    if (!feed->use && thread_states.alive > 1) /* Another thread may poll one of these stores. */
        thread_publish_locally(intake->thread);
}

/* Where threads cannot be followed, it is not known when another's accesses were made. */
void intake_submit(struct thread_state *thread, const struct recorder *recorder) {
    if (recorder->has_fenced)
        note_memory_fence(thread);
    batches_are_held = true;
    if (recorder->log_count && thread_states.are_in_order && thread != thread_states.first) {
        coverage_gap("only the main thread's loads and stores were checked, since the program's "
                     "threads or tasks synchronise in a way that cannot be followed");
        races.sees_all_loads = false;
        note_lost_stores();
    } else if (recorder->log_count) {
        deliver_runs(&(struct intake){thread, recorder, .record.access_class.rank = job.rank},
                     recorder);
    }
    batches_are_held = false;
    if (recorder->has_fenced)
        note_memory_fence(thread);
}

void note_memory_fence(struct thread_state *thread) {
    static tick visible[FIRST_CLOCK_INDEX + MOST_CLOCK_ENTRIES];
    if (!watched_shared_ranges)
        return;
    tick *fenced = &thread->clock[fence_index_of(job.rank)];
    if (*fenced < thread_states.time) {
        *fenced = thread_states.time;
        thread_note_change(thread);
    }
    thread_publish(thread);
    clock_join(visible, thread->clock);
    visible_clock = visible;
}
