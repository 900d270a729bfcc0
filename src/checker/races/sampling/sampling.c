#include "checker/races/sampling/sampling.h"

#include "checker/races/accesses/instructions.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/sampling/choice.h"
#include "checker/races/sampling/hits.h"
#include "os/clock.h"
#include "report/coverage.h"

#include <errno.h>
#include <pthread.h>

enum { DEFAULT_PERCENT = 5, CALLS_PER_CLOCK_READ = 32, THREAD_SEARCH_MS = 200 };

/* Ranks wait for each other, so their delays add up unless they come together. Samples are
 * therefore taken in the same slice of each period of the real-time clock. A phase that dwarfs the
 * cost of a sample may have one at any time. */
#define PERIOD (100 * MILLISECOND)
#define FIRST_SLICE (20 * MILLISECOND)
#define SAMPLE_COST (100 * MICROSECOND)

/* A rank may spend its first slice waiting for another, so that lasts for this many samples too. */
enum { FIRST_SAMPLES = 64 };

/* The first operations of call sites may take this long, and then the same share of the run. */
#define FIRST_OPERATIONS_TIME (30 * MILLISECOND)

/* How many synchronisations a byte of a window is watched for, at least. */
enum { SHORTEST_WATCH = 4, LONGEST_WATCH = 24 };

struct sampling sampling;

static struct {
    uint64_t percent;
    uint64_t started_at;
    uint64_t looked_at;
    uint64_t phases; /* since then */
    uint64_t first_operations;
    uint64_t samples;
    uint64_t threads_searched_at;
    bool may_sample;
} budget;

/* The buffers that the calls in progress have offered. With threads, those may be two calls. */
static struct offer {
    struct known_site *site; /* NULL if it is not one of its site's first */
    struct address_range bytes;
    bool is_result;
    uint64_t runs;
} offers[2];

static uint64_t operations_to_skip;
static bool wants_window;
static int window_watch_left, shared_watch_left;
static uint64_t shared_number;

static bool may_watch_first_operation(void) {
    return budget.first_operations * SAMPLE_COST <
           FIRST_OPERATIONS_TIME + (budget.looked_at - budget.started_at) / 100 * budget.percent;
}

static void stop(const char *reason) {
    sampling.is_on = false;
    watchpoints_close();
    if (reason)
        coverage_note_sampling(reason);
}

static const char *why_not(void) {
    if (job.options.sample == 0)
        return "--sample is 0";
    if (job.any_thread_multiple && !has_process_times())
        return "a job with MPI_THREAD_MULTIPLE has too many ranks for that";
    if (!instructions_can_be_read())
        return "that needs an x86-64 processor, and a build of rmaguard with Capstone";
    return watchpoints_open(job.options.sample > 0);
}

/* An MPI call keeps errno and is no cancellation point, and our system calls are not so. */
struct caller_state {
    int error;
    int cancellation;
};

static struct caller_state save_caller_state(void) {
    struct caller_state state = {errno, 0};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancellation);
    return state;
}

static void restore_caller_state(struct caller_state state) {
    pthread_setcancelstate(state.cancellation, NULL);
    errno = state.error;
}

void sampling_prepare(void) {
    if (job.options.sample != 0)
        instructions_start();
}

void sampling_start(void) {
    static bool has_tried;
    const struct caller_state caller = save_caller_state();
    thread_states_lock();
    if (!has_tried) {
        const char *reason = why_not();
        has_tried = true;
        coverage_note_sampling(reason);
        budget.percent = job.options.sample > 0 ? (uint64_t)job.options.sample : DEFAULT_PERCENT;
        budget.started_at = budget.looked_at = now_ns();
        before_records_retire = reason ? NULL : remember_operated_bytes;
        sampling.is_on = !reason;
    }
    budget.threads_searched_at = 0;
    sampling.calls_until_clock_read = 0;
    thread_states_unlock();
    restore_caller_state(caller);
}

void sampling_end(void) {
    const struct caller_state caller = save_caller_state();
    thread_states_lock();
    stop(NULL);
    thread_states_unlock();
    restore_caller_state(caller);
}

void sampling_before_call(void) {
    if (!load_relaxed(watch_count))
        return;
    thread_states_lock();
    const bool has_hits = watchpoints_have_hits();
    thread_states_unlock();
    if (!has_hits)
        return;
    const struct caller_state caller = save_caller_state();
    deliver_hits(races_enter());
    races_leave();
    restore_caller_state(caller);
}

/* Of a buffer's runs, each has the same chance. */
void sampling_offer_slowly(struct known_site *site, struct address_range bytes, bool is_result) {
    struct offer *offer = &offers[is_result];
    if (gpu_runtime_is_loaded() || (offer->runs++ > 0 && random_below(offer->runs) > 0))
        return;
    *offer = (struct offer){site->operations_watched < FIRST_OPERATIONS_WATCHED ? site : NULL,
                            bytes, is_result, offer->runs};
    sampling.calls_until_clock_read = 0;
}

static struct watch watch_of(const struct offer *offer, uint64_t address,
                             enum watch_priority priority) {
    return (struct watch){WATCHES_BUFFER, priority, address, .sees_loads = offer->is_result};
}

/* A mistake that is made once mostly touches the first element or the last. */
static void watch_first_of_site(void) {
    const struct offer *chief = &offers[offers[true].site != NULL];
    const struct offer *other = &offers[chief == offers];
    const bool is_very_first = chief->site->operations_watched == 0;
    const struct watch watch = watch_of(
        chief, is_very_first ? chief->bytes.first : choose_byte(chief->bytes), IS_FIRST_OF_SITE);
    if (!may_watch_first_operation() || !watch_begin(watch)) {
        chief->site->operations_watched += !is_very_first || !may_watch_first_operation();
        return;
    }
    budget.first_operations++;
    chief->site->operations_watched++;
    if (other->runs)
        watch_begin(watch_of(other, other->bytes.first, IS_OPTIONAL));
    else if (is_very_first && chief->bytes.end - chief->bytes.first > sizeof(int))
        watch_begin(watch_of(chief, chief->bytes.end - 1, IS_OPTIONAL));
    watch_begin_partner(watch, ONLY_TELLS_KIND);
}

static void take_offers(void) {
    const struct offer *offer =
        &offers[offers[true].runs && (!offers[false].runs || random_below(2))];
    if (offers[false].site || offers[true].site) {
        watch_first_of_site();
    } else if (offer->runs && operations_to_skip-- == 0) {
        const struct watch watch = watch_of(offer, choose_byte(offer->bytes), IS_SAMPLE);
        if (watch_begin(watch))
            watch_begin_partner(watch, ONLY_TELLS_KIND);
        sampling.wants_buffer = false;
        budget.samples++;
    }
    memset(offers, 0, sizeof offers);
}

static int length_of_watch(void) {
    return SHORTEST_WATCH + (int)random_below(LONGEST_WATCH - SHORTEST_WATCH);
}

static void move_window_watch(void) {
    struct watch watch;
    wants_window = false;
    budget.samples++;
    window_watch_left = length_of_watch();
    if (!choose_operated_byte(&watch))
        return;
    watches_end(WATCHES_WINDOW);
    if (watch_begin(watch))
        watch_begin_partner(watch, ONLY_TELLS_KIND);
}

/* A race between two processes shows only if both watch its byte at once. So the host's ranks share
 * a number, from which each works out the same byte. */
static void move_shared_watch(void) {
    struct watch watch;
    if (*shared_sample_number == shared_number)
        atomic_compare_exchange_strong(shared_sample_number, &(uint64_t){shared_number},
                                       shared_number + 1);
    shared_number = *shared_sample_number;
    shared_watch_left = length_of_watch();
    watches_end(WATCHES_SHARED_WINDOW);
    if (choose_shared_byte(shared_number, &watch) && watch_begin(watch))
        watch_begin_partner(watch, IS_SAMPLE);
}

static void look_at_clock(uint64_t now) {
    struct timespec real;
    clock_gettime(CLOCK_REALTIME, &real);
    budget.may_sample =
        (uint64_t)real.tv_nsec % PERIOD < PERIOD / 100 * budget.percent ||
        now - budget.started_at < FIRST_SLICE || budget.samples < FIRST_SAMPLES ||
        (now - budget.looked_at) / 100 * budget.percent > SAMPLE_COST * larger(budget.phases, 1);
    budget.looked_at = now;
    budget.phases = 0;
    sampling.calls_until_clock_read = CALLS_PER_CLOCK_READ;
    wants_window = budget.may_sample;
    if (budget.may_sample && !sampling.wants_buffer)
        operations_to_skip = random_below(UINT64_C(1) << random_below(6));
    sampling.wants_buffer |= budget.may_sample;
}

/* A loop that polls a flag, and then resets it, makes only the other calls. */
static bool begins_phase(const struct call_context *call) {
    const enum call_category category = INFO_OF(call)->category;
    return category == CATEGORY_COLLECTIVE || category == CATEGORY_MESSAGE ||
           category == CATEGORY_LOCK || category == CATEGORY_UNLOCK ||
           (category == CATEGORY_ACTIVE && call->id != CALL_Win_test) || INFO_OF(call)->is_wait;
}

static NOINLINE void work(bool is_new_phase) {
    const struct caller_state caller = save_caller_state();
    const uint64_t start = now_ns();
    look_at_clock(start);
    watchpoints_read_hits(NULL, NULL); /* They are the library's, or came while it ran. */
    const char *reason = NULL;
    static _Thread_local bool has_searched;
    if (!has_searched || start - budget.threads_searched_at > THREAD_SEARCH_MS * MILLISECOND) {
        has_searched = true;
        budget.threads_searched_at = start;
        reason = watchpoints_follow_threads();
    }
    take_offers();
    if (is_new_phase && wants_window && window_watch_left <= 0)
        move_window_watch();
    if (is_new_phase && races.shared_windows &&
        (*shared_sample_number != shared_number || (shared_watch_left <= 0 && budget.may_sample)))
        move_shared_watch();
    watches_maintain(budget.may_sample);
    if (reason)
        stop(reason);
    restore_caller_state(caller);
}

/* The clock costs a tenth of an operation, so where calls are frequent it is read seldom. */
void sampling_after_call(const struct call_context *call) {
    const bool is_new_phase = begins_phase(call);
    thread_states_lock();
    budget.phases += is_new_phase;
    window_watch_left -= is_new_phase && window_watch_left > 0;
    shared_watch_left -= is_new_phase && shared_watch_left > 0;
    if (--sampling.calls_until_clock_read < 0 ||
        (is_new_phase && coarse_now_ns() > budget.looked_at) ||
        (load_relaxed(watch_count) && (watchpoints_have_hits() || watches_need_care())) ||
        (is_new_phase && ((wants_window && window_watch_left <= 0) ||
                          (races.shared_windows && *shared_sample_number != shared_number))))
        if (load_relaxed(sampling.is_on))
            work(is_new_phase);
    thread_states_unlock();
}
