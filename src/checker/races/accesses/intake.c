#include "checker/races/accesses/intake.h"

#include "checker/races/accesses/handovers.h"
#include "checker/races/accesses/polling.h"
#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/record_batches.h"
#include "report/coverage.h"

enum { LARGEST_FLAG = 16 };

struct intake {
    struct strand *strand;
    const struct run *run;
    struct deed deed;
    bool has_polled;
};

static bool is_small(struct stretch bytes) {
    return bytes.end - bytes.first <= LARGEST_FLAG;
}

static struct stretch bytes_of(const struct run *run) {
    return (struct stretch){run->first, run->end};
}

static bool polls(const struct run *run, const struct race_window *window) {
    if (run->key & ACCESS_STORES)
        return false;
    if (run->key & ACCESS_IS_ATOMIC)
        return true;
    enum polling polling = polling_of_load(site_of_run(run), run->key & ACCESS_IN_CALL);
    bool repeats =
        run->key & ACCESS_REPEATS && PEEK(window->guarded->model.fence) < FENCE_TENTATIVE;
    return polling == POLLS_SURELY || (is_small(bytes_of(run)) && (polling || repeats));
}

/* Without a look at the windows. */
static bool may_synchronise(const struct run *run) {
    if (run->key & (ACCESS_STORES | ACCESS_IS_ATOMIC))
        return run->key & ACCESS_IS_ATOMIC;
    return is_small(bytes_of(run)) ||
           polling_of_load(site_of_run(run), run->key & ACCESS_IN_CALL) == POLLS_SURELY;
}

static struct stretch at_owner(const struct holding *holding, struct stretch bytes) {
    return (struct stretch){bytes.first + holding->shift, bytes.end + holding->shift};
}

static void name_site(struct intake *intake) {
    bool stores = intake->run->key & ACCESS_STORES;
    intake->deed.nature.kind = stores ? DEED_STORE : DEED_LOAD;
    intake->deed.site = place_of((struct callsite){(const void *)site_of_run(intake->run),
                                                   .call = stores ? CALL_store : CALL_load})
                            ->code;
}

/* Processes that wait for each other through shared memory may be in any order. */
static void look_for_polling(const struct holding *holding, struct stretch common, void *context) {
    struct intake *intake = context;
    bool is_poll = polls(intake->run, holding->window);
    intake->has_polled |= is_poll;
    struct target *target = is_poll ? target_in(holding->window, holding->rank) : NULL;
    if (target && !flag_set_add(&target->polled_flags, at_owner(holding, common))) {
        name_site(intake);
        note_forgetting(&intake->deed);
    }
    if (holding->window->is_shared && (is_poll || intake->run->key & ACCESS_IS_ATOMIC) &&
        !clock_is_blind(intake->strand->clock))
        strand_assume_order(intake->strand);
}

/* The traits of the first of `bytes`, which is cut to those that share them. A process may reset a
 * flag that it has seen, also as a part of a larger store. */
static unsigned flag_traits(const struct target *target, bool stores, struct stretch *bytes) {
    unsigned traits =
        flag_set_find(&target->fetched_flags, *bytes, &bytes->end) ? FOLLOWS_FETCH : 0;
    if (stores && flag_set_find(&target->polled_flags, *bytes, &bytes->end))
        traits |= SEES_FLAG;
    return traits;
}

/* A blind access may be after one that its process has not handed in yet. */
static void deliver_to_window(const struct holding *holding, struct stretch common, void *context) {
    struct intake *intake = context;
    struct race_window *window = holding->window;
    const struct target *target = target_in(window, holding->rank);
    if (!target || (window->is_shared && clock_is_blind(intake->strand->clock)))
        return;
    name_site(intake);
    const struct stretch whole = at_owner(holding, common);
    struct arrival arrival = {whole, intake->deed, window->bases[holding->rank],
                              intake->strand->share, .is_latest = !pending_exists()};
    arrival.deed.nature.window = window->id;
    arrival.deed.went_to = holding->rank;
    if (holding->rank == window->rank && window->origin_count > 0)
        arrival.deed.exposure = window->posts;
    const unsigned traits =
        arrival.deed.nature.traits | (polls(intake->run, window) ? SEES_FLAG : 0);
    for (; arrival.bytes.first < whole.end;
         arrival.bytes = (struct stretch){arrival.bytes.end, whole.end}) {
        arrival.deed.nature.traits =
            traits | flag_traits(target, intake->run->key & ACCESS_STORES, &arrival.bytes);
        deliver(window, target, &arrival);
    }
}

/* They are all taken to have come after its polling, whose flag may tell of order. */
static void deliver_runs(struct intake *intake, const struct recorder *recorder) {
    const struct run *end = recorder->log + recorder->log_count;
    for (intake->run = recorder->log; intake->run < end; intake->run++)
        if (may_synchronise(intake->run))
            visit_holdings(bytes_of(intake->run), look_for_polling, intake);
    if (intake->has_polled || intake->strand->polled_key)
        read_inboxes(intake->strand);
    if (!feed->use && watches_threads())
        handovers_find(intake->strand, recorder);
    if (recorder->has_overflowed) /* A load that was lost may have found a flag. */
        strand_assume_order(intake->strand);
    if (recorder->is_overtaken) {
        handovers_keep_stores(recorder);
        return;
    }
    intake->deed = (struct deed){{.rank = job.rank,
                                  .lane = intake->strand->lane,
                                  .epoch = IN_PASSIVE_EPOCH,
                                  .traits = BY_PROGRAM},
                                 .time = strand_stamp(intake->strand),
                                 .flushed_instead = -1,
                                 .thread = thread_id(),
                                 .knew = strand_knowledge(intake->strand)};
    intake->deed.issued = intake->deed.done = pending_step_aside();
    bool has_buffers = pending_has_buffers();
    for (intake->run = recorder->log; intake->deed.knew && intake->run < end; intake->run++) {
        struct stretch bytes = bytes_of(intake->run);
        visit_holdings(bytes, deliver_to_window, intake);
        if ((has_buffers || watches_threads()) && may_touch_buffer(bytes)) {
            name_site(intake);
            deliver_to_accesses(&(struct arrival){
                bytes, intake->deed, .share = intake->strand->share, .is_latest = !has_buffers});
        }
    }
    if (recorder->has_overflowed || !intake->deed.knew) {
        intake->run = end - 1;
        name_site(intake);
        note_forgetting(&intake->deed);
    }
    knowledge_drop(intake->deed.knew);
}

/* Where threads cannot be followed, it is not known when another's accesses were made. */
void take_in(struct strand *strand, const struct recorder *recorder) {
    if (recorder->has_fenced)
        note_memory_fence(strand);
    freight_is_held = true;
    if (recorder->log_count && strands.are_in_order && strand != strands.first)
        coverage_gap("only the main thread's loads and stores were checked, since the program's "
                     "threads or tasks synchronise in a way that cannot be followed");
    else if (recorder->log_count)
        deliver_runs(&(struct intake){strand, .deed.nature.rank = job.rank}, recorder);
    freight_is_held = false;
    if (recorder->has_fenced)
        note_memory_fence(strand);
}

void note_memory_fence(struct strand *strand) {
    static tick visible[FIRST_LANE + MOST_LANES];
    if (!has_shared_holdings())
        return;
    tick *fenced = &strand->clock[fence_lane_of(job.rank)];
    if (*fenced < strands.time) {
        *fenced = strands.time;
        strand_note_change(strand);
    }
    strand->is_published = true;
    clock_join(visible, strand->clock);
    visible_clock = visible;
}
