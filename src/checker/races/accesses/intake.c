#include "checker/races/accesses/intake.h"

#include "checker/races/accesses/polling.h"
#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/record_batches.h"
#include "report/coverage.h"

struct intake {
    struct thread_state *thread;
    const struct recorder *recorder;
    const struct run *run;
    uint64_t named_key; /* of the run whose site the record has */
    struct access_record record;
    bool has_polled;
};

static struct address_range bytes_of(const struct run *run) {
    return (struct address_range){run->first, run->end};
}

static bool could_be_flag(const struct run *run) {
    return run->end - run->first <= LARGEST_FLAG;
}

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
    return could_be_flag(run) ||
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
    if (intake->named_key != intake->run->key)
        intake->record.site =
            known_site_of((struct callsite){site_with_callers(intake->recorder, intake->run),
                                            .call = stores ? CALL_store : CALL_load})
                ->code;
    intake->named_key = intake->run->key;
}

/* Processes that wait for each other through shared memory may be in any order. */
static void look_for_polling(const struct watched_range *range, struct address_range common,
                             void *context) {
    struct intake *intake = context;
    bool is_poll = polls(intake->run, range->window);
    intake->has_polled |= is_poll;
    struct target *target = is_poll ? target_in(range->window, range->rank) : NULL;
    if (target && !flag_set_add(&target->polled_flags, at_owner(range, common))) {
        name_site(intake);
        note_forgetting(&intake->record);
    }
    if (is_shared(range->window) && (is_poll || intake->run->key & ACCESS_IS_ATOMIC) &&
        !clock_is_after_all(intake->thread->clock))
        thread_assume_order(intake->thread);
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

/* An access that is assumed to be after everything may follow one that is not submitted yet. */
static void deliver_to_window(const struct watched_range *range, struct address_range common,
                              void *context) {
    struct intake *intake = context;
    struct race_window *window = range->window;
    const struct target *target = target_in(window, range->rank);
    if (!target || (is_shared(window) && clock_is_after_all(intake->thread->clock)))
        return;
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

static struct flag_set dropped_words;

/* For an overtaken log, which is dropped: a third thread may yet read a flag in it. */
static void keep_stores(const struct recorder *recorder) {
    for (const struct run *run = recorder->log; run < recorder->log + recorder->log_count; run++)
        if (run->key & ACCESS_STORES && could_be_flag(run) &&
            !flag_set_add(&dropped_words, bytes_of(run)))
            note_forgetting(&(struct access_record){.access_class.rank = job.rank});
}

static bool may_acquire(const struct run *run) {
    if (run->key & ACCESS_IS_ATOMIC)
        return true;
    return !(run->key & (ACCESS_STORES | ACCESS_IN_CALL)) && could_be_flag(run) &&
           polling_of_load(site_of_run(run), false);
}

static bool stores_to(const struct run *run, struct address_range bytes) {
    return run->key & ACCESS_STORES && ranges_overlap(bytes_of(run), bytes);
}

/* The engine runs one thread at a time, so another's recorder can be read. */
static bool has_stored(const struct recorder *recorder, struct address_range bytes) {
    for (uint32_t i = 0; i < recorder->open_count; i++)
        if (stores_to(&recorder->open[recorder->open[i].slot_used].run, bytes))
            return true;
    for (uint32_t i = 0; i < recorder->log_count; i++)
        if (stores_to(&recorder->log[i], bytes))
            return true;
    return false;
}

static bool polls_other_thread(const struct thread_state *thread, const struct recorder *own,
                               struct address_range flag) {
    bool has_acquired =
        flag_set_overlaps(&dropped_words, flag) || delivery_has_unordered_store(thread, flag);
    for (struct recorder *other = races.recorders; other; other = other->next)
        if (other != own && has_stored(other, flag))
            has_acquired = other->is_overtaken = true;
    return has_acquired;
}

/* Threads may order themselves with atomics, which the engine sees as plain loads and stores. So a
 * thread is put after the others if its log shows that it has polled a store of theirs. */
static void find_handovers(struct thread_state *thread, const struct recorder *own) {
    bool has_acquired = false;
    for (const struct run *run = own->log; run < own->log + own->log_count; run++)
        has_acquired |= may_acquire(run) && polls_other_thread(thread, own, bytes_of(run));
    if (!has_acquired)
        return;
    thread_states.assumed++;
    thread_acquire_all(thread);
}

/* All runs are taken to have come after the log's polling, whose flag may give order. */
static void deliver_runs(struct intake *intake, const struct recorder *recorder) {
    const struct run *end = recorder->log + recorder->log_count;
    for (intake->run = recorder->log; intake->run < end; intake->run++)
        if (may_synchronise(intake->run))
            visit_watched_ranges(bytes_of(intake->run), look_for_polling, intake);
    if (intake->has_polled || intake->thread->polled_key)
        read_inboxes(intake->thread);
    if (!feed->use && watches_threads)
        find_handovers(intake->thread, recorder);
    if (recorder->has_overflowed) /* A load that was lost may have found a flag. */
        thread_assume_order(intake->thread);
    if (recorder->is_overtaken) {
        keep_stores(recorder);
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
}

/* Where threads cannot be followed, it is not known when another's accesses were made. */
void intake_submit(struct thread_state *thread, const struct recorder *recorder) {
    if (recorder->has_fenced)
        note_memory_fence(thread);
    batches_are_held = true;
    if (recorder->log_count && thread_states.are_in_order && thread != thread_states.first)
        coverage_gap("only the main thread's loads and stores were checked, since the program's "
                     "threads or tasks synchronise in a way that cannot be followed");
    else if (recorder->log_count)
        deliver_runs(&(struct intake){thread, recorder, .record.access_class.rank = job.rank},
                     recorder);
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
