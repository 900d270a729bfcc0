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

static void check_arguments(const struct birth *birth) {
    int is_inter = 0;
    uint64_t failures = log_own_failures();
    if (!caller_is_trusted() && (birth->members || !job.is_finalized))
        check_caller(birth->call.call);
    if (!job.active || job.is_finalized)
        return;
    if (!birth->members && birth->comm != MPI_COMM_NULL && birth->comm)
        library.Comm_test_inter(birth->comm, &is_inter);
    if (is_inter || birth->comm == MPI_COMM_NULL)
        report_communicator(birth->call, !is_inter);
    check_size(birth->call, birth->size);
    check_unit(birth->call, birth->unit);
    if (birth->flavor == FLAVOR_CREATE)
        check_window_memory(NULL, birth->call, (uintptr_t)birth->base, birth->size);
    else if (birth->flavor != FLAVOR_DYNAMIC)
        check_alignment_key(birth->call, hint_of(birth->info, "mpi_minimum_memory_alignment").text);
    if (log_own_failures() > failures)
        verdict_guard_comm(birth->comm == MPI_COMM_NULL ? MPI_COMM_WORLD : birth->comm);
}

/* Before the library's call, since other ranks may be out of theirs, and writing, first. */
static void announce(struct birth *birth) {
    struct comm *comm = handle_map_find(&known_comms, (uintptr_t)birth->comm);
    if (!comm && (comm = name_by_agreement(birth->comm)))
        comm->counts_messages = false;
    birth->members = comm;
    /* Far apart, since keys are made by adding ranks and small numbers to them. */
    birth->id = comm ? hash_mix(comm->id, ++comm->windows) : 0;
    trail_add(birth->call.call, birth->call.address, NO_TARGET);
    crashes_rearm();
    check_arguments(birth);
    if (comm && job.confers) {
        board->has_seen_rma = true;
        _Atomic bool *guard = ledgers_enter();
        birth->ledger = ledger_open(birth->id, &comm->roster, comm->rank, job.any_thread_multiple);
        if (birth->ledger)
            birth->ledger->created = birth->call;
        if (birth->ledger && !job.any_thread_multiple)
            check_order(birth->ledger, birth->call, MEETING_CREATION);
        biased_lock_leave(guard);
        mail_collect_all(!host.is_whole_job);
    }
    struct activity *activity = own_activity();
    errand_store(&activity->errands[0], count_collective(comm, birth->call.call));
    activity->meetings++;
}

INLINE void begin(struct birth *birth) {
    announce(birth);
    enter_at(IN_ERRANDS, birth->call, 0, 1);
}

static int conclude(const struct birth *birth, bool is_tracked, int error) {
    activity_leave(own_activity(), error);
    read_mail(birth->ledger);
    if (!is_tracked) {
        CONFER(birth->ledger, ledger_retire(birth->ledger));
        free(birth->realignment);
        if (birth->shared)
            shared_destroy(birth->shared);
    }
    return verdict_unguard_comms(error);
}

/* Decides what the library is given. Returns an error that has been raised. */
static int place(struct birth *birth) {
    birth->placement = (struct placement){birth->base, birth->size, birth->unit};
    if (!library_faults.base_alignment || !(job.common_fixups & FIXUP_LIBRARY) || !birth->members ||
        job.is_finalized)
        return MPI_SUCCESS;
    return work_around_base(birth->call, birth->comm, birth->flavor == FLAVOR_ALLOCATE,
                            &birth->placement, &birth->realignment);
}

static void destroy(struct guarded *window) {
    regions_remove_window(window->model.key);
    if (window->model.extents.rank_mask)
        free(window->model.extents.of_ranks);
    lock_table_destroy(&window->model.locks);
    group_cache_destroy(&window->start_groups);
    group_cache_destroy(&window->post_groups);
    roster_release(&window->tokens.roster);
    free(window);
}

static void attach_ledger(struct guarded *window) {
    window->ledger->window = &window->model;
    window->ledger->grants_at_once = is_all_ours(window);
    window->ledger->mixes_locks = window->shared && !is_all_ours(window);
    exposure_prepare(window->ledger, &window->model);
}

static void track(MPI_Win win, const struct birth *birth) {
    static const _Atomic bool never;
    struct shared_window *shared = birth->shared;
    struct guarded *window = calloc(1, sizeof *window);
    if (!window)
        job_out_of_memory();
    settle(birth, win, window);
    window->model.flavor = birth->flavor;
    window->handle = win;
    window->shared = shared;
    window->ledger = birth->ledger;
    window->model.id = birth->id;
    window->model.key = birth->id ? birth->id : (uintptr_t)window;
    window->model.created = birth->call;
    window->model.may_be_exposed = &never;
    library.Comm_size(birth->comm, &window->model.size);
    library.Comm_rank(birth->comm, &window->model.rank);
    if (birth->members && !shared)
        window->tokens = post_tokens_for(birth->comm, &birth->members->roster);
    window->realignment = birth->realignment;
    window->stalling_rank = !shared && window_stalls_pollers(win) ? window->model.rank : NO_RANK;
    install_gate(window);
    lock_table_init(&window->model.locks, window->model.size);
    if (!handle_map_insert(&live_windows, (uintptr_t)win, window))
        job_out_of_memory();
    CONFER(window->ledger, attach_ledger(window));
    if (birth->flavor != FLAVOR_DYNAMIC)
        memory_given(&window->model, birth->call, birth->base, birth->size, 0);
    else if (!birth->members && job.options.checks > CHECKS_OFF)
        regions_add((struct region){PROGRESS_MARK, .window = window->model.key});
    if (verdict_fatal_handler() != MPI_ERRORS_ARE_FATAL)
        library.Win_set_errhandler(win, verdict_fatal_handler());
}

static int created(const struct birth *birth, const MPI_Win *win, int error) {
    bool is_in_job = job.active && !job.is_finalized;
    bool may_be_a_sessions = job.has_sessions && !birth->members;
    bool is_tracked = error == MPI_SUCCESS && is_in_job && !may_be_a_sessions;
    if (is_tracked)
        track(*win, birth);
    if (error == MPI_SUCCESS)
        note_window_made(*win, is_tracked);
    if (error == MPI_SUCCESS && !is_in_job)
        unchecked_start("unknown",
                        "the program makes windows without MPI_Init, as with MPI_Session_init");
    else if (error == MPI_SUCCESS && may_be_a_sessions)
        coverage_gap("a window is on a communicator that may come from MPI_Session_init");
    else if (error == MPI_SUCCESS && job.confers && !birth->members)
        coverage_gap(
            "a window reaches into another job, so its epochs are not compared between ranks");
    return conclude(birth, is_tracked, error);
}

static int allocated(struct birth *birth, const void *base, const MPI_Win *win, int error) {
    if (error == MPI_SUCCESS)
        memcpy(&birth->base, base, sizeof birth->base);
    if (error == MPI_SUCCESS && birth->shared)
        shared_adopt(birth->shared, *win);
    return created(birth, win, error);
}

static void prepare_on_one_host(const struct shared_request *request, struct birth *birth) {
    enum obstacle obstacle = OBSTACLE_NONE;
    if (job.common_fixups & FIXUP_SHARED)
        birth->shared = shared_prepare(request, &obstacle);
    if (obstacle && obstacle != OBSTACLE_ARGUMENTS)
        report_not_served(NULL, birth->call, obstacle_text(obstacle));
}

/* An operation that we do not intercept would not have its displacement converted. The program may
 * load its caller at any time, so what counts is whether the library has one. */
static bool serves_across_hosts(const struct birth *birth, int ranks_here) {
    bool is_on = job.common_fixups & FIXUP_SHARED;
    bool is_unsafe =
        is_on && shared_may_convert(birth->size, birth->unit) && library_has_unknown_operation();
    bool serves = is_on && !highest_of_all(is_unsafe, birth->comm);
    if (is_on && !serves)
        report_not_served(NULL, birth->call,
                          "the library has an operation that rmaguard does not intercept, and "
                          "would misplace its data");
    report_spanning_hosts(birth->call, birth->members->roster.count, ranks_here, serves);
    return serves;
}

/* Returns whether we must allocate, and then gives the request its host communicator. Otherwise the
 * library does, and birth->shared is set if we are to serve its window. */
static bool plan_shared(struct shared_request *request, struct birth *birth) {
    if (!birth->members || !job.active || job.is_finalized)
        return false;
    request->roster = &birth->members->roster;
    int ranks_here = request->roster->count;
    if (!host_seats_all(request->roster)) {
        if (library.Comm_split_type(request->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                                    &request->host) != MPI_SUCCESS)
            return false;
        library.Comm_size(request->host, &ranks_here);
        if (ranks_here < request->roster->count && serves_across_hosts(birth, ranks_here))
            return true;
        library.Comm_free(&request->host);
    }
    request->host = request->comm;
    if (ranks_here == request->roster->count)
        prepare_on_one_host(request, birth);
    return false;
}

static int allocate_across_hosts(struct shared_request *request, struct birth *birth, void *base,
                                 MPI_Win *win) {
    int error = shared_create_across_hosts(request, &birth->shared);
    library.Comm_free(&request->host);
    if (error == MPI_SUCCESS) {
        birth->base = shared_pointer(birth->shared, birth->shared->rank);
        memcpy(base, &birth->base, sizeof birth->base);
        *win = birth->shared->handle;
    }
    return created(birth, win, error);
}

#define CREATION_WRAPPERS(c, unit_type)                                                            \
    int wrap_Win_create##c(void *base, MPI_Aint size, unit_type unit, MPI_Info info,               \
                           MPI_Comm comm, MPI_Win *win) {                                          \
        struct birth birth = {                                                                     \
            CALLSITE(CALL_Win_create##c), FLAVOR_CREATE, comm, info, size, unit, .base = base};    \
        begin(&birth);                                                                             \
        const struct placement *at = &birth.placement;                                             \
        int error = place(&birth);                                                                 \
        if (error == MPI_SUCCESS)                                                                  \
            error =                                                                                \
                onward.Win_create##c(at->base, at->size, (unit_type)at->unit, info, comm, win);    \
        return created(&birth, win, error);                                                        \
    }                                                                                              \
    int wrap_Win_allocate##c(MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm,          \
                             void *base, MPI_Win *win) {                                           \
        struct birth birth = {                                                                     \
            CALLSITE(CALL_Win_allocate##c), FLAVOR_ALLOCATE, comm, info, size, .unit = unit};      \
        begin(&birth);                                                                             \
        int error = place(&birth);                                                                 \
        if (error == MPI_SUCCESS)                                                                  \
            error = onward.Win_allocate##c(birth.placement.size, unit, info, comm, base, win);     \
        return allocated(&birth, base, win, error);                                                \
    }                                                                                              \
    int wrap_Win_allocate_shared##c(MPI_Aint size, unit_type unit, MPI_Info info, MPI_Comm comm,   \
                                    void *base, MPI_Win *win) {                                    \
        struct birth birth = {                                                                     \
            CALLSITE(CALL_Win_allocate_shared##c), FLAVOR_SHARED, comm, info, size, .unit = unit}; \
        begin(&birth);                                                                             \
        struct shared_request request = {size, unit, info, comm, .has_outputs = base && win};      \
        if (plan_shared(&request, &birth))                                                         \
            return allocate_across_hosts(&request, &birth, base, win);                             \
        return allocated(&birth, base, win,                                                        \
                         onward.Win_allocate_shared##c(size, unit, info, comm, base, win));        \
    }

CREATION_WRAPPERS(, int)
CREATION_WRAPPERS(_c, MPI_Aint)

int wrap_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win) {
    struct birth birth = {CALLSITE(CALL_Win_create_dynamic), FLAVOR_DYNAMIC, comm, info, .unit = 1};
    begin(&birth);
    return created(&birth, win, onward.Win_create_dynamic(info, comm, win));
}

int wrap_Win_free(MPI_Win *win) {
    if (!win)
        return onward.Win_free(win);
    struct guarded *window = admit(*win, CALL_Win_free);
    if (!window)
        return PASS_UNKNOWN(Win_free, *win, (win));
    if (job.is_finalized)
        return onward.Win_free(win);
    struct callsite call = CALLSITE(CALL_Win_free);
    struct window *model = &window->model;
    struct ledger *ledger = window->ledger;
    trail_add(call.call, call.address, NO_TARGET);
    gap_for_unknown_calls();
    if (!check_closed(model, call) && refuses_misuse(window))
        return raise_on_window(*win, MPI_ERR_RMA_SYNC);
    memory_taken_back(model, call);
    note_window_freed(*win, call, model->created);
    CONFER(ledger, close_pairings(ledger, call));
    struct activity *activity = enter_meeting(ledger, model, call, MEETING_FREE);
    if (window->shared)
        delegation_stop(window->shared);
    /* It stays known meanwhile: attribute callbacks may ask about it. */
    int error = onward.Win_free(win);
    if (error == MPI_SUCCESS)
        directory_close(&window->directory, false);
    if (leave_meeting(ledger, model, activity, error) != MPI_SUCCESS)
        return error;
    CONFER(ledger, ledger_retire(ledger));
    handle_map_remove(&live_windows, (uintptr_t)window->handle, window);
    if (window->shared)
        shared_destroy(window->shared);
    free(window->realignment);
    destroy(window);
    return MPI_SUCCESS;
}
