/* Making and freeing windows. */
#include "checker/arguments/creation.h"
#include "checker/arguments/creation_exchange.h"
#include "checker/arguments/sharing.h"
#include "checker/crash/handler.h"
#include "checker/epochs/epochs.h"
#include "checker/lifetime/lifetime.h"
#include "checker/lifetime/release_hooks.h"
#include "common/unknown_calls.h"
#include "fixups/library/faults.h"
#include "fixups/window/delegation.h"
#include "fixups/window/properties.h"
#include "lifecycle/exit_policy.h"
#include "mpi/info_keys.h"
#include "report/coverage.h"
#include "report/log.h"
#include "report/unchecked.h"
#include "state/comm_naming.h"
#include "transport/host.h"
#include "util/hash.h"
#include "wrappers/wrappers.h"

#include <stdlib.h>
#include <string.h>

struct handle_map live_windows;

static void check_arguments(const struct creation *creation) {
    int is_inter = 0;
    uint64_t failures = log_own_failures();
    if (!caller_is_trusted() && (creation->members || !job.is_finalized))
        check_caller(creation->call.call);
    if (!job.active || job.is_finalized)
        return;
    if (!creation->members && creation->comm != MPI_COMM_NULL && creation->comm)
        library.Comm_test_inter(creation->comm, &is_inter);
    if (is_inter || creation->comm == MPI_COMM_NULL)
        report_communicator(creation->call, !is_inter);
    check_size(creation->call, creation->size);
    check_unit(creation->call, creation->unit);
    if (creation->flavor == FLAVOR_CREATE)
        check_window_memory(NULL, creation->call, (uintptr_t)creation->base, creation->size);
    else if (creation->flavor != FLAVOR_DYNAMIC)
        check_alignment_key(creation->call,
                            hint_of(creation->info, "mpi_minimum_memory_alignment").text);
    if (log_own_failures() > failures)
        verdict_guard_comm(creation->comm == MPI_COMM_NULL ? MPI_COMM_WORLD : creation->comm);
}

/* Before the library's call, since other ranks may be out of theirs, and writing, first. */
static void announce(struct creation *creation) {
    struct comm *comm = handle_map_find(&known_comms, (uintptr_t)creation->comm);
    if (!comm && (comm = name_by_agreement(creation->comm)))
        comm->counts_messages = false;
    creation->members = comm;
    /* Far apart, since keys are made by adding ranks and small numbers to them. */
    creation->id = comm ? hash_mix(comm->id, ++comm->windows) : 0;
    recent_calls_add(creation->call.call, creation->call.address, NO_TARGET);
    crashes_rearm();
    check_arguments(creation);
    if (comm && job.cross_checks) {
        node_state->has_seen_rma = true;
        _Atomic bool *guard = sync_states_enter();
        creation->sync =
            sync_state_open(creation->id, &comm->rank_map, comm->rank, job.any_thread_multiple);
        if (creation->sync)
            creation->sync->created = creation->call;
        if (creation->sync && !job.any_thread_multiple)
            check_order(creation->sync, creation->call, COLLECTIVE_CREATION);
        biased_lock_leave(guard);
        channel_collect_all(!host.is_whole_job);
    }
    struct activity *activity = own_activity();
    dependency_store(&activity->dependencies[0], count_collective(comm, creation->call.call));
    activity->collectives++;
}

INLINE void begin(struct creation *creation) {
    announce(creation);
    enter_at(IN_DEPENDENCIES, creation->call, 0, 1);
}

static int conclude(const struct creation *creation, bool is_tracked, int error) {
    activity_leave(own_activity(), error);
    read_channel(creation->sync);
    if (!is_tracked) {
        CROSS_CHECK(creation->sync, sync_state_retire(creation->sync));
        free(creation->realignment);
        if (creation->shared)
            shared_destroy(creation->shared);
    }
    return verdict_unguard_comms(error);
}

/* Decides what the library is given. Returns an error that has been raised. */
static int place(struct creation *creation) {
    creation->placement = (struct placement){creation->base, creation->size, creation->unit};
    if (!library_faults.base_alignment || !(job.common_fixups & FIXUP_LIBRARY) ||
        !creation->members || job.is_finalized)
        return MPI_SUCCESS;
    return work_around_base(creation->call, creation->comm, creation->flavor == FLAVOR_ALLOCATE,
                            &creation->placement, &creation->realignment);
}

static void destroy(struct guarded *window) {
    regions_remove_window(window->model.key);
    if (window->model.extents.rank_mask)
        free(window->model.extents.of_ranks);
    lock_table_destroy(&window->model.locks);
    group_cache_destroy(&window->start_groups);
    group_cache_destroy(&window->post_groups);
    rank_map_release(&window->tokens.rank_map);
    free(window);
}

static void attach_sync_state(struct guarded *window) {
    window->sync->window = &window->model;
    window->sync->grants_at_once = is_all_ours(window);
    window->sync->mixes_locks = window->shared && !is_all_ours(window);
    exposure_prepare(window->sync, &window->model);
}

static void track(MPI_Win win, const struct creation *creation) {
    static const _Atomic bool never;
    struct shared_window *shared = creation->shared;
    struct guarded *window = calloc(1, sizeof *window);
    if (!window)
        job_out_of_memory();
    exchange_creation_arguments(creation, win, window);
    window->model.flavor = creation->flavor;
    window->handle = win;
    window->shared = shared;
    window->sync = creation->sync;
    window->model.id = creation->id;
    window->model.key = creation->id ? creation->id : (uintptr_t)window;
    window->model.created = creation->call;
    window->model.may_be_exposed = &never;
    library.Comm_size(creation->comm, &window->model.size);
    library.Comm_rank(creation->comm, &window->model.rank);
    if (creation->members && !shared)
        window->tokens = post_tokens_for(creation->comm, &creation->members->rank_map);
    window->realignment = creation->realignment;
    window->stalling_rank = !shared && window_stalls_pollers(win) ? window->model.rank : NO_RANK;
    install_serialiser(window);
    lock_table_init(&window->model.locks, window->model.size);
    if (!handle_map_insert(&live_windows, (uintptr_t)win, window))
        job_out_of_memory();
    CROSS_CHECK(window->sync, attach_sync_state(window));
    if (creation->flavor != FLAVOR_DYNAMIC)
        memory_given(&window->model, creation->call, creation->base, creation->size, 0);
    else if (!creation->members && job.options.checks > CHECKS_OFF)
        regions_add((struct region){PROGRESS_MARK, .window = window->model.key});
    if (verdict_fatal_handler() != MPI_ERRORS_ARE_FATAL)
        library.Win_set_errhandler(win, verdict_fatal_handler());
}

static int created(const struct creation *creation, const MPI_Win *win, int error) {
    bool is_in_job = job.active && !job.is_finalized;
    bool may_be_a_sessions = job.has_sessions && !creation->members;
    bool is_tracked = error == MPI_SUCCESS && is_in_job && !may_be_a_sessions;
    if (is_tracked)
        track(*win, creation);
    if (error == MPI_SUCCESS)
        note_window_made(*win, is_tracked);
    if (error == MPI_SUCCESS && !is_in_job)
        unchecked_start("unknown",
                        "the program makes windows without MPI_Init, as with MPI_Session_init");
    else if (error == MPI_SUCCESS && may_be_a_sessions)
        coverage_gap("a window is on a communicator that may come from MPI_Session_init");
    else if (error == MPI_SUCCESS && job.cross_checks && !creation->members)
        coverage_gap(
            "a window reaches into another job, so its epochs are not compared between ranks");
    return conclude(creation, is_tracked, error);
}

static int allocated(struct creation *creation, const void *base, const MPI_Win *win, int error) {
    if (error == MPI_SUCCESS)
        memcpy(&creation->base, base, sizeof creation->base);
    if (error == MPI_SUCCESS && creation->shared)
        shared_adopt(creation->shared, *win);
    return created(creation, win, error);
}

static void prepare_on_one_host(const struct shared_request *request, struct creation *creation) {
    enum obstacle obstacle = OBSTACLE_NONE;
    if (job.common_fixups & FIXUP_SHARED)
        creation->shared = shared_prepare(request, &obstacle);
    if (obstacle && obstacle != OBSTACLE_ARGUMENTS)
        report_not_served(NULL, creation->call, obstacle_text(obstacle));
}

/* An operation that we do not intercept would not have its displacement converted. The program may
 * load its caller at any time, so what counts is whether the library has one. */
static bool serves_across_hosts(const struct creation *creation, int ranks_here) {
    bool is_on = job.common_fixups & FIXUP_SHARED;
    bool is_unsafe = is_on && shared_may_convert(creation->size, creation->unit) &&
                     library_has_unknown_operation();
    bool serves = is_on && !highest_of_all(is_unsafe, creation->comm);
    if (is_on && !serves)
        report_not_served(NULL, creation->call,
                          "the library has an operation that rmaguard does not intercept, and "
                          "would misplace its data");
    report_spanning_hosts(creation->call, creation->members->rank_map.count, ranks_here, serves);
    return serves;
}

/* Returns whether we must allocate, and then gives the request its host communicator. Otherwise the
 * library does, and birth->shared is set if we are to serve its window. */
static bool plan_shared(struct shared_request *request, struct creation *creation) {
    if (!creation->members || !job.active || job.is_finalized)
        return false;
    request->rank_map = &creation->members->rank_map;
    int ranks_here = request->rank_map->count;
    if (!host_has_all(request->rank_map)) {
        if (library.Comm_split_type(request->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                                    &request->host) != MPI_SUCCESS)
            return false;
        library.Comm_size(request->host, &ranks_here);
        if (ranks_here < request->rank_map->count && serves_across_hosts(creation, ranks_here))
            return true;
        library.Comm_free(&request->host);
    }
    request->host = request->comm;
    if (ranks_here == request->rank_map->count)
        prepare_on_one_host(request, creation);
    return false;
}

static int allocate_across_hosts(struct shared_request *request, struct creation *creation,
                                 void *base, MPI_Win *win) {
    int error = shared_create_across_hosts(request, &creation->shared);
    library.Comm_free(&request->host);
    if (error == MPI_SUCCESS) {
        creation->base = shared_pointer(creation->shared, creation->shared->rank);
        memcpy(base, &creation->base, sizeof creation->base);
        *win = creation->shared->handle;
    }
    return created(creation, win, error);
}

#define CREATION_WRAPPERS(c, unit_type)                                                            \
    int wrap_Win_create##c(void *base, MPI_Aint size, unit_type unit, MPI_Info info,               \
                           MPI_Comm comm, MPI_Win *win) {                                          \
        struct creation creation = {                                                               \
            CALLSITE(CALL_Win_create##c), FLAVOR_CREATE, comm, info, size, unit, .base = base};    \
        begin(&creation);                                                                          \
        const struct placement *at = &creation.placement;                                          \
        int error = place(&creation);                                                              \
        if (error == MPI_SUCCESS)                                                                  \
            error = next_layer.Win_create##c(at->base, at->size, (unit_type)at->unit, info, comm,  \
                                             win);                                                 \
        return created(&creation, win, error);                                                     \
    }                                                                                              \
    int wrap_Win_allocate##c(MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm,          \
                             void *base, MPI_Win *win) {                                           \
        struct creation creation = {                                                               \
            CALLSITE(CALL_Win_allocate##c), FLAVOR_ALLOCATE, comm, info, size, .unit = unit};      \
        begin(&creation);                                                                          \
        int error = place(&creation);                                                              \
        if (error == MPI_SUCCESS)                                                                  \
            error =                                                                                \
                next_layer.Win_allocate##c(creation.placement.size, unit, info, comm, base, win);  \
        return allocated(&creation, base, win, error);                                             \
    }                                                                                              \
    int wrap_Win_allocate_shared##c(MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm,   \
                                    void *base, MPI_Win *win) {                                    \
        struct creation creation = {                                                               \
            CALLSITE(CALL_Win_allocate_shared##c), FLAVOR_SHARED, comm, info, size, .unit = unit}; \
        begin(&creation);                                                                          \
        struct shared_request request = {size, unit, info, comm, .has_outputs = base && win};      \
        if (plan_shared(&request, &creation))                                                      \
            return allocate_across_hosts(&request, &creation, base, win);                          \
        return allocated(&creation, base, win,                                                     \
                         next_layer.Win_allocate_shared##c(size, unit, info, comm, base, win));    \
    }

CREATION_WRAPPERS(, int)
CREATION_WRAPPERS(_c, MPI_Aint)

int wrap_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win) {
    struct creation creation = {CALLSITE(CALL_Win_create_dynamic), FLAVOR_DYNAMIC, comm, info,
                                .unit = 1};
    begin(&creation);
    return created(&creation, win, next_layer.Win_create_dynamic(info, comm, win));
}

int wrap_Win_free(MPI_Win *win) {
    if (!win)
        return next_layer.Win_free(win);
    struct guarded *window = admit(*win, CALL_Win_free);
    if (!window)
        return PASS_UNKNOWN(Win_free, *win, (win));
    if (job.is_finalized)
        return next_layer.Win_free(win);
    struct callsite call = CALLSITE(CALL_Win_free);
    struct window *model = &window->model;
    struct sync_state *sync = window->sync;
    recent_calls_add(call.call, call.address, NO_TARGET);
    gap_for_unknown_calls();
    if (!check_closed(model, call) && refuses_misuse(window))
        return raise_on_window(*win, MPI_ERR_RMA_SYNC);
    memory_taken_back(model, call);
    note_window_freed(*win, call, model->created);
    CROSS_CHECK(sync, close_pairings(sync, call));
    struct activity *activity = enter_window_collective(sync, model, call, COLLECTIVE_FREE);
    if (window->shared)
        delegation_stop(window->shared);
    /* It stays known meanwhile: attribute callbacks may ask about it. */
    int error = next_layer.Win_free(win);
    if (error == MPI_SUCCESS)
        directory_close(&window->directory, false);
    if (leave_window_collective(sync, model, activity, error) != MPI_SUCCESS)
        return error;
    CROSS_CHECK(sync, sync_state_retire(sync));
    handle_map_remove(&live_windows, (uintptr_t)window->handle, window);
    if (window->shared)
        shared_destroy(window->shared);
    free(window->realignment);
    destroy(window);
    return MPI_SUCCESS;
}
