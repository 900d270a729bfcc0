/* Making and freeing windows. */
#include "checker/arguments/creation.h"
#include "checker/arguments/creation_exchange.h"
#include "checker/arguments/directory.h"
#include "checker/crash/handler.h"
#include "checker/epochs/epochs.h"
#include "checker/lifetime/lifetime.h"
#include "checker/lifetime/release_hooks.h"
#include "fixups/implementations.h"
#include "mpi/info_keys.h"
#include "report/coverage.h"
#include "report/unchecked.h"
#include "state/comm_naming.h"
#include "util/hash.h"
#include "wrappers/locks.h"
#include "wrappers/shortcuts.h"
#include "wrappers/window_calls.h"
#include "wrappers/wrappers.h"

#include <stdlib.h>
#include <string.h>

/* `is_followed`: we know the communicator, which therefore is no intercommunicator. */
static void check_arguments(const struct window *window, const struct window_request *request,
                            bool is_followed) {
    struct callsite site = window->created;
    int is_inter = 0;
    if (!thread_may_call() && (is_followed || !job.is_finalized))
        check_caller(site.call);
    if (!job.active || job.is_finalized)
        return;
    if (!is_followed && request->comm != MPI_COMM_NULL && request->comm)
        library.Comm_test_inter(request->comm, &is_inter);
    if (is_inter || request->comm == MPI_COMM_NULL)
        report_communicator(site, !is_inter);
    check_size(site, request->size);
    check_unit(site, request->unit);
    if (window->flavor == FLAVOR_CREATE)
        check_window_memory(NULL, site, (uintptr_t)request->base, request->size);
    else if (window->flavor != FLAVOR_DYNAMIC)
        check_alignment_key(site, hint_of(request->info, "mpi_minimum_memory_alignment").text);
    intercept_fatal_errors(request->comm == MPI_COMM_NULL ? MPI_COMM_WORLD : request->comm);
}

static enum flavor flavor_of(enum call call) {
    switch (call_without_large_count(call)) {
    case CALL_Win_create:
        return FLAVOR_CREATE;
    case CALL_Win_allocate:
        return FLAVOR_ALLOCATE;
    case CALL_Win_allocate_shared:
        return FLAVOR_SHARED;
    default:
        return FLAVOR_DYNAMIC;
    }
}

static void track(struct window *window, const struct window_request *request) {
    library.Comm_size(request->comm, &window->size);
    library.Comm_rank(request->comm, &window->rank);
    lock_table_init(&window->locks, window->size);
    install_serialiser(window);
    exchange_creation_arguments(window, request);
    if (!handle_map_insert(&live_windows, window->handle, window))
        job_out_of_memory();
    match_created(window);
    shortcuts_add(window);
    if (window->implementation->is_ours)
        coverage_note_served(window->rank == 0);
    if (window->flavor != FLAVOR_DYNAMIC) {
        memory_given(window, window->created, request->base, request->size, 0);
    } else if (job.options.checks > CHECKS_OFF) {
        follow_releases(site_code(site_place(window->created.address)));
        if (!request->members)
            regions_add((struct region){PROGRESS_MARK, .window = window->key});
    }
    intercept_fatal_errors_of(window);
}

/* Returns whether the new window can be followed. */
static bool note_created(struct window *window, const struct window_request *request) {
    bool is_in_job = job.active && !job.is_finalized;
    bool is_tracked = is_in_job && (request->members || !job.has_sessions);
    if (is_tracked)
        track(window, request);
    else
        job.has_untracked_windows = true;
    job.has_windows = true;
    gap_for_unknown_calls();
    freed_handles_forget(&freed_windows, window->handle);
    if (!is_in_job)
        unchecked_start("unknown",
                        "the program makes windows without MPI_Init, as with MPI_Session_init");
    else if (!is_tracked)
        coverage_gap("a window is on a communicator that may come from MPI_Session_init");
    else if (job.cross_checks && !request->members)
        coverage_gap(
            "a window reaches into another job, so its epochs are not compared between ranks");
    return is_tracked;
}

static void destroy(struct window *window) {
    match_gone(window);
    handle_map_remove(&live_windows, window->handle, window);
    window->implementation->destroy(window);
    free(window->serialiser);
    window_delete(window);
}

static NOINLINE int create(struct call_context *call) {
    struct window_request request = {
        ARGUMENT_OF(call, MPI_Comm, comm), ARGUMENT_OF(call, MPI_Info, info),
        ARGUMENT_OR(call, MPI_Aint, size, 0), ARGUMENT_OR(call, MPI_Aint, unit, 1),
        .base = ARGUMENT_OR(call, void *, base, NULL)};
    struct comm *comm = handle_map_find(&known_comms, (uintptr_t)request.comm);
    if (!comm && (comm = name_by_agreement(request.comm)))
        comm->counts_messages = false;
    if (comm && job.active && !job.is_finalized)
        request.members = &comm->rank_map;
    /* Ids are far apart, since keys are made by adding ranks and small numbers to them. */
    struct window *window = call->window = window_new(
        flavor_of(call->id), site_of(call), comm ? hash_mix(comm->id, ++comm->windows) : 0);
    if (!window)
        job_out_of_memory();
    window->handle_at = LAST_ARGUMENT(call, MPI_Win *);
    note_call(call, NO_TARGET)->address = window->created.address;
    crashes_rearm();
    check_arguments(window, &request, comm);
    if (comm)
        match_creation(window, comm);

    struct activity *activity = own_activity();
    dependency_store(&activity->dependencies[0], count_collective(comm, call->id));
    activity->collectives++;
    enter_at(IN_DEPENDENCIES, window->created, 0, 1);
    refusals_before_creation(window, &request);
    int error = refusals_after_creation(window, implementation_create(call, &request));
    if (error == MPI_SUCCESS) {
        window->handle = (uintptr_t)*LAST_ARGUMENT(call, MPI_Win *);
        if (HAS_ROLE(call, allocated))
            memcpy(&request.base, ARGUMENT_OF(call, void *, allocated), sizeof request.base);
    }
    bool is_tracked = error == MPI_SUCCESS && note_created(window, &request);
    activity_leave(activity, error);
    match_messages(window->sync);
    if (!is_tracked) {
        destroy(window);
        call->window = NULL;
    }
    return restore_fatal_errors(error);
}

int wrap_Win_create(void *base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm,
                    MPI_Win *win) {
    return HANDLE(create, Win_create, base, size, unit, info, comm, win);
}

int wrap_Win_create_c(void *base, MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                      MPI_Win *win) {
    return HANDLE(create, Win_create_c, base, size, unit, info, comm, win);
}

int wrap_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                      MPI_Win *win) {
    return HANDLE(create, Win_allocate, size, unit, info, comm, base, win);
}

int wrap_Win_allocate_c(MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm, void *base,
                        MPI_Win *win) {
    return HANDLE(create, Win_allocate_c, size, unit, info, comm, base, win);
}

int wrap_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                             MPI_Win *win) {
    return HANDLE(create, Win_allocate_shared, size, unit, info, comm, base, win);
}

int wrap_Win_allocate_shared_c(MPI_Aint size, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                               void *base, MPI_Win *win) {
    return HANDLE(create, Win_allocate_shared_c, size, unit, info, comm, base, win);
}

int wrap_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win) {
    return HANDLE(create, Win_create_dynamic, info, comm, win);
}

/* The window stays known during the library's call: attribute callbacks may ask about it. */
static NOINLINE int free_window(struct call_context *call) {
    const MPI_Win *win = LAST_ARGUMENT(call, MPI_Win *);
    if (!win)
        return pass_on(call);
    struct window *window = window_of_handle(*win, call->id);
    if (!window)
        return restore_fatal_errors(refuses_handle(*win, call->id) ? MPI_ERR_WIN : pass_on(call));
    if (job.is_finalized)
        return pass_on(call);
    struct callsite site = site_of(call);
    call->window = window;
    note_call(call, NO_TARGET)->address = site.address;
    gap_for_unknown_calls();
    int error = check_closed(window, site) ? MPI_SUCCESS : refuse(window, MISUSE_FREE_IN_EPOCH);
    if (error)
        return error;
    memory_taken_back(window, site);
    /* Before the library's call, since another thread may get the handle at once. */
    shortcuts_remove(window);
    freed_handles_add(&freed_windows, window->handle, (struct freed_handle){site, window->created});
    match_free(window, site);
    struct activity *activity = enter_window_collective(window, site, COLLECTIVE_FREE);
    if (window->implementation->hand_to_library)
        window->implementation->hand_to_library(window, false);
    error = pass_on(call);
    if (error == MPI_SUCCESS)
        directory_close(window, false);
    if (leave_window_collective(window, activity, error) != MPI_SUCCESS)
        return error;
    destroy(window);
    call->window = NULL;
    return MPI_SUCCESS;
}

int wrap_Win_free(MPI_Win *win) {
    return HANDLE(free_window, Win_free, win);
}
