#include "checker/races/mpi/creation.h"

#include "checker/races/accesses/guard_zones.h"
#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/active.h"
#include "checker/races/mpi/clock_channel.h"
#include "checker/races/mpi/clock_exchange.h"
#include "checker/races/mpi/completion.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/message_accesses.h"
#include "checker/races/sampling/sampling.h"
#include "checker/races/threads/pthreads.h"
#include "mpi/info_keys.h"
#include "os/modules.h"
#include "report/coverage.h"
#include "state/comms.h"
#include "state/regions.h"
#include "transport/host.h"

#include <stdlib.h>
#include <utlist.h>

static struct race_window *being_freed; /* the library may release their memory at any time */

/* Memory may pass from one thread's window to another's. The allocator orders the two with locks
 * that we do not see, and this object stands for them. */
#define ALLOCATOR ((uintptr_t)&being_freed)

static struct address_range memory_at(const void *base, MPI_Aint size) {
    return (struct address_range){(uintptr_t)base, (uintptr_t)base + (uint64_t)size};
}

/* Once `thread` is after all of that window's accesses, or the call has failed. */
static void end_freeing(struct thread_state *thread, struct race_window *window) {
    LL_DELETE2(being_freed, window, next_being_freed);
    if (thread_states.is_threaded)
        thread_release_to(thread, ALLOCATOR);
}

static bool is_still_being_freed(struct address_range memory) {
    const struct race_window *window = being_freed;
    while (window &&
           (window->common->flavor == FLAVOR_CREATE || !ranges_overlap(window->memory, memory)))
        window = window->next_being_freed;
    return window;
}

/* Before other ranks learn of memory that has been given to a window. May leave the lock. */
static void take_over(struct thread_state *thread, struct address_range memory) {
    if (!thread_states.is_threaded)
        return;
    for (struct wait_timer timer = {0}; is_still_being_freed(memory);) {
        if (clock_channel_wait(&timer) > CLOCK_TIMEOUT) {
            thread_assume_order(thread);
            break;
        }
    }
    thread_acquire_from(thread, ALLOCATOR);
}

static void destroy(struct race_window *window) {
    handle_map_remove(&race_windows_by_id, window->common->id, window);
    for (struct target *target; (target = window->known);) {
        window->known = target->next;
        pending_discard(target);
        flag_set_release(&target->fetched_flags);
        flag_set_release(&target->polled_flags);
        snapshot_drop(target->granted);
        snapshot_drop(target->lock.epoch.issue_clock);
        free(target->completed);
        free(target);
    }
    snapshot_drop(window->all.epoch.issue_clock);
    snapshot_drop(window->noput.issue_clock);
    window_copy_release(&window->copy);
    rank_map_release(&window->rank_map);
    DL_DELETE(race_windows, window);
    races.windows--;
    races.shared_windows -= is_shared(window);
    window->common->races = NULL;
    window_drop(window->common);
    free(window);
}

static unsigned orders_left_out(MPI_Info info) {
    const struct hint_value kept = hint_of(info, "accumulate_ordering");
    if (!strstr(kept.text, "none") && !strstr(kept.text, "ra") && !strstr(kept.text, "wa"))
        return 0;
    return (strstr(kept.text, "waw") ? 0U : LACKS_WRITE_AFTER_WRITE) |
           (strstr(kept.text, "raw") ? 0U : LACKS_READ_AFTER_WRITE) |
           (strstr(kept.text, "war") ? 0U : LACKS_WRITE_AFTER_READ);
}

static struct race_window *make(const struct call_context *call, const struct comm *members) {
    struct window *common = call->window;
    size_t ranks = (size_t)members->rank_map.count;
    struct race_window *window =
        calloc(1, sizeof *window + ranks * (sizeof(uint64_t) + sizeof(void *) + sizeof(int)));
    if (!window)
        return NULL;
    *window = (struct race_window){
        window_hold(common), rank_map_copy(&members->rank_map),
        .spans_hosts = !host_has_all(&members->rank_map),
        .subject = {common->name, common->id, portable_site_of(common->created, job.rank)},
        .bases = (void *)(window + 1)};
    window->targets = (void *)(window->bases + ranks);
    window->origins = (void *)(window->targets + ranks);
    MPI_Info info = ARGUMENT_OF(call, MPI_Info, info);
    MPI_Aint size = ARGUMENT_OR(call, MPI_Aint, size, 0);
    window->has_same_op = strcmp(hint_of(info, "accumulate_ops").text, "same_op") == 0;
    window->memory = memory_at(HAS_ROLE(call, allocated) ? *ARGUMENT_OF(call, void **, allocated)
                                                         : ARGUMENT_OR(call, void *, base, NULL),
                               size);
    if (!gpu_runtime_is_loaded() && !is_shared(window) && size > 0)
        window->copy = (struct window_copy){window->memory, .shadow = delivery_own_shadow(window)};
    thread_states_lock();
    DL_APPEND(race_windows, window);
    races.windows++;
    races.shared_windows += is_shared(window);
    thread_states_unlock();
    return common->races = window;
}

static NOINLINE void after_creation(const struct call_context *call, unsigned lacking_orders) {
    MPI_Comm comm = ARGUMENT_OF(call, MPI_Comm, comm);
    const struct comm *members = handle_map_find(&known_comms, (uintptr_t)comm);
    if (!members) {
        coverage_gap("races are not looked for on a window of a session, or one that spans jobs");
        return;
    }
    follow_threads(caller_of(call).address);
    struct race_window *window = call->window ? make(call, members) : NULL;
    bool is_made = window && handle_map_insert(&race_windows_by_id, window->common->id, window);
    if (highest_of_all(!is_made, comm) || !is_made) {
        coverage_gap("there was no memory to look for races on a window");
        races_enter();
        if (window)
            destroy(window);
        races_leave();
        return;
    }
    window->lacking_orders = lacking_orders;
    library.Allgather(&window->memory.first, 1, MPI_UINT64_T, window->bases, 1, MPI_UINT64_T, comm);
    struct thread_state *thread = races_enter();
    races.multi_host_windows += window->spans_hosts;
    take_over(thread, window->memory);
    if (feed) {
        watch_window(window);
        guard_window(window);
    }
    exchange_clocks_on_window(thread, window);
    window->is_in_use = true;
    races_leave();
    if (!feed)
        sampling_start();
}

/* MPICH cuts the program's accumulate_ordering off at its first comma, so that is read first. */
int observe_creation(struct call_context *call) {
    const unsigned lacking_orders = orders_left_out(ARGUMENT_OF(call, MPI_Info, info));
    int error = call_proceed(call);
    if (error == MPI_SUCCESS)
        after_creation(call, lacking_orders);
    return error;
}

static NOINLINE void after_free(struct race_window *window, struct address_range pages,
                                struct callsite call) {
    struct activity *activity =
        enter_at(IN_WINDOW_COLLECTIVE, call, window->common->id, ALL_TARGETS);
    struct thread_state *thread = races_enter();
    if (feed)
        guard_freed_window(window, pages, call);
    bool has_settled = exchange_clocks_on_window(thread, window);
    delivery_forget_window(window);
    if (has_settled)
        delivery_retire();
    end_freeing(thread, window);
    discard_unread_posts(window);
    races.multi_host_windows -= window->spans_hosts;
    destroy(window);
    races_leave();
    activity_leave(activity, 0);
}

int observe_window_free(struct call_context *call) {
    struct race_window *window = race_window_of(call);
    if (!window)
        return call_proceed(call);
    pending_abandon(races_enter(), window);
    message_accesses_leave(window->common->flavor == FLAVOR_DYNAMIC
                               ? (struct address_range){0, FIRST_WINDOW_ADDRESS}
                               : window->memory,
                           place_of(call));
    window->is_in_use = false;
    watches_end_on(window->common->id);
    if (being_freed) /* An error handler may have left an earlier attempt. */
        LL_DELETE2(being_freed, window, next_being_freed);
    LL_PREPEND2(being_freed, window, next_being_freed);
    const struct address_range pages = feed ? unguard_window(window) : (struct address_range){0};
    if (feed) /* For good: the memory may be another's before the call has returned. */
        unwatch_window(window);
    races_leave();
    int error = call_proceed(call);
    if (error == MPI_SUCCESS) {
        after_free(window, pages, site_of(call));
    } else {
        end_freeing(races_enter(), window);
        races_leave();
    }
    return error;
}

int observe_attachment(struct call_context *call) {
    struct race_window *window = race_window_of(call);
    const struct address_range memory =
        memory_at(ARGUMENT_OF(call, void *, base), ARGUMENT_OR(call, MPI_Aint, size, 0));
    struct region region;
    if (window && call->id == CALL_Win_detach &&
        regions_find(window->common->key, memory.first, &region)) {
        races_enter();
        message_accesses_leave((struct address_range){region.first, region.end}, place_of(call));
        races_leave();
    }
    if (thread_states.is_threaded && call->id == CALL_Win_detach) {
        thread_release_to(races_enter(), ALLOCATOR);
        if (feed)
            unwatch_attachment(window, memory.first);
        races_leave();
    }
    int error = call_proceed(call);
    if (thread_states.is_threaded && call->id == CALL_Win_attach && error == MPI_SUCCESS) {
        take_over(races_enter(), memory);
        if (feed && window)
            watch_range(window, window->common->rank, 0, memory);
        races_leave();
    }
    return error;
}
