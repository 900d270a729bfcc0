/* Making and freeing windows. */
#include "checker/races/accesses/watched_memory.h"
#include "checker/races/mpi/clock_exchange.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/nostore.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/reuse.h"
#include "checker/races/threads/pthreads.h"
#include "mpi/info_keys.h"
#include "os/modules.h"
#include "report/coverage.h"
#include "state/comms.h"

#include <stdlib.h>

struct handle_map race_windows;
struct handle_map race_windows_by_id;

struct target *target_make(struct race_window *window, int rank) {
    struct target *target = calloc(1, sizeof *target);
    if (!target) {
        coverage_gap("there was no memory to look for races at a target");
        return NULL;
    }
    target->rank = rank;
    target->world_rank = rank_map_at(&window->rank_map, rank);
    target->node_rank = node_rank_of(target->world_rank);
    window->known[window->known_count++] = rank;
    return window->targets[rank] = target;
}

static void destroy(struct race_window *window) {
    handle_map_remove(&race_windows_by_id, window->id, window);
    for (int i = 0; i < window->known_count; i++) {
        struct target *target = known_target(window, i);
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
    window_copy_destroy(window->window_copy);
    rank_map_release(&window->rank_map);
    free(window);
}

static struct race_window *make(struct window *model, const struct comm *members) {
    size_t size = (size_t)members->rank_map.count;
    struct race_window *window =
        calloc(1, sizeof *window + size * (sizeof(uint64_t) + sizeof(void *) + 2 * sizeof(int)));
    if (!window)
        return NULL;
    *window = (struct race_window){
        model,
        model->id,
        rank_map_copy(&members->rank_map),
        model->rank,
        .spans_hosts = !host_has_all(&members->rank_map),
        .is_shared = model->flavor == FLAVOR_SHARED,
        .global = {model->name, model->id, portable_site_of(model->created, job.rank)},
        .bases = (void *)(window + 1)};
    window->targets = (void *)(window->bases + size);
    window->known = (void *)(window->targets + size);
    window->origins = window->known + size;
    return window;
}

/* What the program gave. */
struct premises {
    MPI_Comm comm;
    MPI_Info info;
    void *base;
    MPI_Aint size;
};

static bool enrol(struct race_window *window, MPI_Win win, const struct premises *premises) {
    window->has_same_op = strcmp(hint_of(premises->info, "accumulate_ops").text, "same_op") == 0;
    window->memory = memory_at(premises->base, premises->size);
    if (window->model->flavor != FLAVOR_CREATE)
        window->allocated = window->memory;
    if (!gpu_runtime_is_loaded() && !window->is_shared && premises->size > 0)
        window->window_copy = window_copy_make(window);
    return handle_map_insert(&race_windows_by_id, window->id, window) &&
           handle_map_insert(&race_windows, (uintptr_t)win, window);
}

static NOINLINE void follow(MPI_Win win, const struct premises *premises, const void *caller) {
    const struct comm *members = handle_map_find(&known_comms, (uintptr_t)premises->comm);
    if (!members) {
        coverage_gap("races are not looked for on a window of a session, or one that spans jobs");
        return;
    }
    follow_threads(caller);
    struct window *model = find_window((uintptr_t)win);
    struct race_window *window = model ? make(model, members) : NULL;
    if (highest_of_all(!window || !enrol(window, win, premises), premises->comm) || !window) {
        coverage_gap("there was no memory to look for races on a window");
        races_enter();
        handle_map_remove(&race_windows, (uintptr_t)win, window);
        if (window)
            destroy(window);
        races_leave();
        return;
    }
    uint64_t base = (uintptr_t)premises->base;
    library.Allgather(&base, 1, MPI_UINT64_T, window->bases, 1, MPI_UINT64_T, premises->comm);
    struct thread_state *thread = races_enter();
    races.far_windows += window->spans_hosts;
    reuse_take_over(thread, window->memory);
    if (feed)
        watch_window(window, window->memory);
    exchange_clocks_on_window(thread, window);
    races_leave();
}

#define FOLLOWED(creation, base, size)                                                             \
    int error = creation;                                                                          \
    if (error == MPI_SUCCESS)                                                                      \
        follow(*win, &(struct premises){comm, info, base, size}, __builtin_return_address(0));     \
    return error

#define ALLOCATION(name, unit_type)                                                                \
    int racing_##name(MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm, void *base,     \
                      MPI_Win *win) {                                                              \
        FENCING_OR(wrap_##name(size, unit, info, comm, base, win));                                \
        FOLLOWED(wrap_##name(size, unit, info, comm, base, win), *(void **)base, size);            \
    }

#define CREATIONS(c, unit_type)                                                                    \
    int racing_Win_create##c(void *base, MPI_Aint size, unit_type unit, MPI_Info info,             \
                             MPI_Comm comm, MPI_Win *win) {                                        \
        FENCING_OR(wrap_Win_create##c(base, size, unit, info, comm, win));                         \
        FOLLOWED(wrap_Win_create##c(base, size, unit, info, comm, win), base, size);               \
    }                                                                                              \
    ALLOCATION(Win_allocate##c, unit_type)                                                         \
    ALLOCATION(Win_allocate_shared##c, unit_type)

CREATIONS(, int)
CREATIONS(_c, MPI_Aint)

int racing_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win) {
    FENCING_OR(wrap_Win_create_dynamic(info, comm, win));
    FOLLOWED(wrap_Win_create_dynamic(info, comm, win), NULL, 0);
}

static NOINLINE void take_leave(struct race_window *window, struct callsite call) {
    struct activity *activity = enter_at(IN_WINDOW_COLLECTIVE, call, window->id, ALL_TARGETS);
    struct thread_state *thread = races_enter();
    window->model = NULL;
    bool has_settled = exchange_clocks_on_window(thread, window);
    delivery_forget_window(window);
    if (has_settled)
        delivery_retire();
    reuse_end_freeing(thread, window);
    discard_unread_posts(window);
    races.far_windows -= window->spans_hosts;
    destroy(window);
    races_leave();
    activity_leave(activity, 0);
}

int racing_Win_free(MPI_Win *win) {
    FENCING_OR(wrap_Win_free(win));
    struct race_window *window = win ? race_window_of(*win) : NULL;
    if (!window)
        return wrap_Win_free(win);
    const uintptr_t handle = (uintptr_t)*win;
    const char *kept_name = window->model->name;
    struct thread_state *thread = races_enter();
    pending_abandon(thread, window);
    window->global.name = memcpy(window->last_name, kept_name, sizeof window->last_name);
    reuse_begin_freeing(window);
    if (feed) /* For good: the memory may be another's before the call has returned. */
        unwatch_window(window);
    races_leave();
    int error = wrap_Win_free(win);
    if (error == MPI_SUCCESS) {
        handle_map_remove(&race_windows, handle, window);
        take_leave(window, CALLSITE(CALL_Win_free));
    } else {
        reuse_end_freeing(races_enter(), window);
        window->global.name = kept_name;
        races_leave();
    }
    return error;
}
