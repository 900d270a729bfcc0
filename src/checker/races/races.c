#include "checker/races/races.h"

#include "checker/observer.h"
#include "checker/races/accesses/guard_zones.h"
#include "checker/races/accesses/intake.h"
#include "checker/races/accesses/python_lines.h"
#include "checker/races/accesses/recording.h"
#include "checker/races/mpi/active.h"
#include "checker/races/mpi/clock_channel.h"
#include "checker/races/mpi/clock_exchange.h"
#include "checker/races/mpi/comms.h"
#include "checker/races/mpi/completion.h"
#include "checker/races/mpi/creation.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/envelopes.h"
#include "checker/races/mpi/messages.h"
#include "checker/races/mpi/operations.h"
#include "checker/races/mpi/passive.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/record_batches.h"
#include "checker/races/mpi/requests.h"
#include "checker/races/sampling/sampling.h"
#include "checker/races/threads/hooks.h"
#include "checker/races/threads/pthreads.h"
#include "os/safe_read.h"
#include "report/coverage.h"
#include "transport/host.h"

/* An abort from inside another call may find the race lock taken. */
static int observe_abort(struct call_context *call) {
    if (observer_depth == 1) {
        pending_abandon_all(races_enter());
        batches_send();
        clock_channel_collect();
        races_leave();
    }
    return call_proceed(call);
}

static call_handler *const handlers[] = {
    [CATEGORY_OTHER] = call_proceed,
    [CATEGORY_CREATION] = observe_creation,
    [CATEGORY_WINDOW_FREE] = observe_window_free,
    [CATEGORY_ATTACHMENT] = observe_attachment,
    [CATEGORY_OPERATION] = observe_operation,
    [CATEGORY_ACTIVE] = observe_active,
    [CATEGORY_LOCK] = observe_lock,
    [CATEGORY_UNLOCK] = observe_unlock,
    [CATEGORY_FLUSH] = observe_flush,
    [CATEGORY_SYNC] = observe_sync,
    [CATEGORY_MESSAGE] = observe_message,
    [CATEGORY_MESSAGE_INIT] = observe_message_init,
    [CATEGORY_PROBE] = observe_probe,
    [CATEGORY_MATCHED_RECEIVE] = observe_matched_receive,
    [CATEGORY_START] = observe_start,
    [CATEGORY_CANCEL] = observe_cancel,
    [CATEGORY_REQUEST_FREE] = observe_request_free,
    [CATEGORY_COMPLETION] = observe_completion,
    [CATEGORY_COLLECTIVE] = observe_collective,
    [CATEGORY_COMMUNICATOR] = call_proceed,
    [CATEGORY_COMM_FREE] = observe_comm_free,
    [CATEGORY_ABORT] = observe_abort,
};

static void fence_memory(void) {
    thread_states_lock();
    note_memory_fence(own_thread_state());
    thread_states_unlock();
}

/* At the `memory` level, what a call itself touches is not recorded. A call that synchronises a
 * window also makes stores visible, as MPI_Win_sync does. */
static NOINLINE int observe_unrecorded(struct call_context *call) {
    enum call_category category = INFO_OF(call)->category;
    const bool fences = category >= CATEGORY_CREATION && category <= CATEGORY_SYNC &&
                        category != CATEGORY_OPERATION && category != CATEGORY_ATTACHMENT;
    recording_note_caller(place_of(call).address);
    recording_pause();
    if (fences)
        fence_memory();
    int error = handlers[category](call);
    if (fences)
        fence_memory();
    recording_resume();
    return error;
}

static int observe_between_samples(struct call_context *call) {
    sampling_before_call();
    int error = handlers[INFO_OF(call)->category](call);
    sampling_after_call(call);
    return error;
}

static int on_call(struct call_context *call) {
    call_handler *handler = handlers[INFO_OF(call)->category];
    if (UNLIKELY(!load_relaxed(races.is_on)))
        return call_proceed(call);
    if (++observer_depth == 1 && UNLIKELY(feed))
        handler = observe_unrecorded;
    else if (observer_depth == 1 && load_relaxed(sampling.is_on))
        handler = observe_between_samples;
    observed_call_number = call->id + 1;
    int error = handler(call);
    observed_call_number = 0;
    observer_depth -= observer_depth > 0; /* An error handler that jumps leaves it at 0. */
    return error;
}

/* An allocator's own unmapping follows the release of its blocks, and may hold its lock. */
static void on_release(uintptr_t first, size_t size, const void *unmapper) {
    if (!unmapper || !is_in_allocator((word)unmapper))
        forget_memory(first, size);
}

void races_install(enum check_level asked) {
    requests_can_be_followed = true;
    observer_add((struct observer){on_call, asked == CHECKS_MEMORY ? on_release : NULL});
}

void races_assume_order(void) {
    if (load_relaxed(races.is_on))
        assume_order();
}

/* The race lock may have been held by a thread that the child does not have. */
static void stop_in_child(void) {
    store_relaxed(races.is_on, false);
    watchpoints_close_in_child();
}

void races_start(void) {
    if (job.lowest_checks < CHECKS_RACES || !job.cross_checks) {
        if (job.options.checks >= CHECKS_RACES)
            coverage_gap("races are not looked for, since not every rank can");
        return;
    }
    budget_size = (size_t)highest_of_all(job.options.race_memory, job.everyone) << 20;
    bool sees_memory = job.lowest_checks == CHECKS_MEMORY;
    clock_shape_choose(job.size, job.any_thread_multiple, sees_memory);
    bool is_ready = requests_can_be_followed &&
                    thread_states_start(job.rank, job.thread_multiple || sees_memory) &&
                    batches_start() && pending_start() && piggybacks_start();
    if (highest_of_all(!is_ready, job.everyone) || !node_slots_open() ||
        highest_of_all(!delivery_start(), job.everyone) ||
        !clock_channel_start(deliver_remote_access)) {
        coverage_gap("races are not looked for, for want of memory or of shared memory");
        return;
    }
    if (!host.is_whole_job)
        remote_slots_open();
    if (clock_shape.is_folded)
        limit_reached(LIMIT_CLOCK_ENTRIES);
    safe_read_start();
    pthread_atfork(NULL, NULL, stop_in_child);
    store_relaxed(races.is_on, true);
    if (sees_memory) {
        recording_start(budget_size / 4);
        python_lines_start();
    }
    sampling_prepare();
    follow_threads(NULL);
}

enum check_level races_level_possible(enum check_level asked) {
    return asked == CHECKS_MEMORY && !recording_is_possible() ? CHECKS_RACES : asked;
}

void races_end(void) {
    if (!load_relaxed(races.is_on))
        return;
    observer_depth++;
    if (feed)
        recording_pause();
    sampling_before_call();
    sampling_end();
    piggybacks_end();
    struct thread_state *thread = races_enter();
    pending_abandon_all(thread);
    for (int rank = 0; rank < job.size; rank++)
        batches_send_to(rank);
    bool has_all_ranks = clock_channel_stop();
    while (has_all_ranks && !batches_send())
        continue;
    store_relaxed(races.is_on, false);
    if (has_all_ranks)
        remote_slots_close();
    window_copies_end();
    guard_zones_end();
    coverage_note_races(assumption_count, races.has_forgotten);
    races_leave();
    observer_depth--;
}
