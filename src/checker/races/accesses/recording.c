#include "checker/races/accesses/recording.h"

#include "checker/observer.h"
#include "checker/races/accesses/instructions.h"
#include "checker/races/accesses/intake.h"
#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/delivery.h"
#include "instrument/recorder.h"
#include "os/modules.h"
#include "os/stderr.h"
#include "report/coverage.h"

#include <errno.h>
#include <sys/mman.h>
#include <utlist.h>

#ifdef HAVE_VALGRIND
#include <valgrind.h>
#define ASK_ENGINE(request, argument)                                                              \
    VALGRIND_DO_CLIENT_REQUEST_EXPR(0, request, argument, 0, 0, 0, 0)
#else
#define ASK_ENGINE(request, argument) ((void)(argument), (uintptr_t)0)
#endif

static struct feed *offered;
static size_t recorder_size;
static _Thread_local uint64_t own_floor;
static _Thread_local bool is_counted; /* among those that have unsubmitted accesses */

bool recording_is_possible(void) {
    offered = process_symbol(FEED_SYMBOL);
    if (!offered)
        offered = (struct feed *)ASK_ENGINE(REQUEST_FEED, 0);
    return offered && offered->version == FEED_VERSION && offered->is_fed;
}

static void use(struct recorder *recorder) {
    own_recorder = recorder;
    if (feed->use)
        feed->use(recorder);
    else
        (void)ASK_ENGINE(REQUEST_USE_RECORDER, recorder);
}

void recording_catch_up(void) {
    if (feed->buffered_bytes)
        (void)ASK_ENGINE(REQUEST_CATCH_UP, 0);
}

void recording_set_paused(bool is_paused) {
    recording_catch_up();
    if (own_recorder)
        own_recorder->pauses = is_paused;
}

/* Gives back the pages of a long log. */
static void release_log(struct recorder *recorder) {
    enum { KEPT = 1 << 21 }; /* a multiple of every page size */
    if (recorder->log_count * sizeof(struct run) > 2 * (size_t)KEPT)
        madvise((char *)recorder + KEPT, recorder_size - KEPT, MADV_DONTNEED);
}

static void submit(struct recorder *recorder) {
    int saved_errno = errno;
    recorder_close(recorder);
    thread_states_lock();
    intake_submit(own_thread_state(), recorder);
    release_log(recorder);
    recorder->log_count = 0;
    recorder_tidy_contexts(recorder);
    recorder->has_fenced = recorder->has_overflowed = false;
    recorder->is_overtaken = recorder->is_crowded = false;
    thread_states_unlock();
    errno = saved_errno;
}

static void set_counted(bool counts) {
    if (counts != is_counted)
        count_unsubmitted_accesses(counts ? 1 : -1);
    is_counted = counts;
}

/* Another thread may have read a flag and told this one, with its load not on record yet. */
static void read_flags_for_others(const struct recorder *own) {
    thread_states_lock();
    struct thread_state *thread = own_thread_state();
    for (const struct recorder *other = races.recorders;
         other && thread->inbox_version_seen != inbox_version(); other = other->next)
        if (other != own && __atomic_load_n(&other->open_count, __ATOMIC_RELAXED))
            read_inboxes(thread);
    thread_states_unlock();
}

void recording_pause(void) {
    struct recorder *recorder = own_recorder;
    recording_set_paused(true);
    if (watches_threads)
        read_flags_for_others(recorder);
    if (recorder && (recorder->open_count || recorder->has_fenced))
        submit(recorder);
    set_counted(false);
}

static void end_thread(void) {
    struct recorder *recorder = own_recorder;
    observer_depth++;
    if (load_relaxed(races.is_on))
        recording_pause();
    observer_depth--;
    use(NULL);
    if (!recorder)
        return;
    thread_states_lock();
    LL_DELETE(races.recorders, recorder);
    thread_states_unlock();
    munmap(recorder, recorder_size);
}

/* The thread may be on a coroutine's stack, whose size nobody tells. */
static struct address_range find_stack(void) {
    enum { DEEPEST = 1 << 28 };
    uint64_t here = (uintptr_t)__builtin_frame_address(0);
    const struct stack_bounds bounds = thread_stack_bounds();
    return bounds.low < here && here < bounds.high
               ? (struct address_range){bounds.low, bounds.high}
               : (struct address_range){here - smaller(here, DEEPEST), here};
}

/* A new thread's stack may have been an earlier thread's. */
static COLD void begin_thread(void) {
    int saved_errno = errno;
    struct recorder *recorder = mmap(NULL, recorder_size, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    struct address_range stack = find_stack();
    own_floor = stack.first;
    thread_states_lock();
    if (own_thread_state() != thread_states.first)
        watch_all_memory();
    if (own_thread_state()->start_was_unseen)
        read_inboxes(own_thread_state());
    delivery_forget_accesses(stack);
    if (recorder != MAP_FAILED) {
        recorder->thread = thread_id();
        recorder->pthread = (uintptr_t)pthread_self();
        LL_PREPEND(races.recorders, recorder);
    }
    thread_states_unlock();
    if (recorder != MAP_FAILED) {
        recorder->log_room =
            (uint32_t)smaller((recorder_size - sizeof *recorder) / sizeof(struct run), UINT32_MAX);
        use(recorder);
    } else {
        coverage_gap("there was no memory to record a thread's loads and stores");
    }
    errno = saved_errno;
}

void recording_resume(void) {
    if (UNLIKELY(!own_floor))
        begin_thread();
    set_counted(true);
    if (own_recorder)
        own_recorder->state = known_thread_state;
    recording_set_paused(false);
}

/* A library may not have been rebuilt with the program. */
bool recording_covers(const void *code) {
    const char *path = feed->use ? module_path(code) : "";
    return path && !*path;
}

void recording_note_caller(const void *place) {
    static _Thread_local const void *latest;
    if (!feed->use || place == latest || !load_relaxed(races.sees_all_loads))
        return;
    latest = place;
    if (!recording_covers(place)) {
        races.sees_all_loads = false;
        count_unsubmitted_accesses(1);
    }
}

void forget_stack_below(const void *address) {
    if (own_floor)
        delivery_forget_accesses((struct address_range){own_floor, (uintptr_t)address});
}

/* The lowest rank that has rebuilt code speaks for all. */
static void announce_sanitizer_is_off(void) {
    int own = feed->use ? job.size - job.rank : 0;
    if (highest_of_all(own, job.everyone) == own && own)
        say("ThreadSanitizer's own reports are off at --checks memory, where rmaguard takes the "
            "place of its runtime: look for data races between threads in another run");
}

void recording_start(size_t log_size) {
    feed = offered;
    races.sees_all_loads = true;
    announce_sanitizer_is_off();
    recorder_size = sizeof(struct recorder) + log_size;
    thread_states.before_thread_ends = end_thread;
    if (!instructions_start())
        coverage_gap("every small load is taken to poll, since " DECODER_FILE
                     " could not be opened");
    recording_resume();
}
