/* Attributes, hints, names and error handlers. */
#include "fixups/window/properties.h"
#include "checker/arguments/attachments.h"
#include "checker/arguments/sharing.h"
#include "checker/epochs/access.h"
#include "checker/lifetime/release_hooks.h"
#include "fixups/window/trap.h"
#include "lifecycle/exit_policy.h"
#include "mpi/info_keys.h"
#include "wrappers/wrappers.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define ONLY_ADMITS(name, parameters, arguments)                                                   \
    int wrap_##name parameters {                                                                   \
        return admit(win, CALL_##name) ? next_layer.name arguments                                 \
                                       : PASS_UNKNOWN(name, win, arguments);                       \
    }

ONLY_ADMITS(Win_get_group, (MPI_Win win, MPI_Group *group), (win, group))
ONLY_ADMITS(Win_set_attr, (MPI_Win win, int key, void *value), (win, key, value))
ONLY_ADMITS(Win_delete_attr, (MPI_Win win, int key), (win, key))
ONLY_ADMITS(Win_get_name, (MPI_Win win, char *name, int *length), (win, name, length))
ONLY_ADMITS(Win_call_errhandler, (MPI_Win win, int error), (win, error))

static void tell_of_remote_access(const struct trapped_access *trapped) {
    struct guarded *window = trapped->owner;
    const struct shared_window *shared = window->shared;
    report_remote_access(
        &window->model,
        &(struct remote_access){&trapped->access, trapped->query, trapped->target, trapped->offset,
                                shared->host_names[shared->segments[shared->rank].host].text,
                                shared->host_names[shared->segments[trapped->target].host].text});
}

/* Returns `error`. */
static int queried(struct guarded *window, const MPI_Aint *size, void *const *base, int error) {
    if (error == MPI_SUCCESS)
        memory_queried(&window->model, *base, *size);
    return error;
}

static int query(struct guarded *window, struct callsite call, int rank, MPI_Aint *size,
                 MPI_Aint *unit, void *base) {
    if (!check_target(&window->model, call, target_of(rank)))
        return raise_on_window(window->handle, MPI_ERR_RANK);
    if (!size || !unit || !base)
        return raise_on_window(window->handle, MPI_ERR_ARG);
    if (rank == MPI_PROC_NULL)
        rank = shared_first_reachable(window->shared);
    const struct segment *segment = &window->shared->segments[rank];
    /* A rank on another host gets a null pointer only where one on this host would. */
    bool is_trapped =
        !segment_is_here(segment) && (segment->size > 0 || !window->shared->noncontig);
    void *pointer = is_trapped ? trap_pointer(window->shared, rank, call,
                                              (struct trap_listener){tell_of_remote_access, window})
                               : shared_pointer(window->shared, rank);
    *size = segment_is_here(segment) ? segment->size : 0;
    *unit = segment->unit;
    memcpy(base, &pointer, sizeof pointer);
    return queried(window, size, base, MPI_SUCCESS);
}

int wrap_Win_shared_query_c(MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *unit, void *base) {
    struct guarded *window = admit(win, CALL_Win_shared_query_c);
    if (!window)
        return PASS_UNKNOWN(Win_shared_query_c, win, (win, rank, size, unit, base));
    check_flavor(&window->model, CALLSITE(CALL_Win_shared_query_c), false);
    if (!window->shared)
        return queried(window, size, base,
                       next_layer.Win_shared_query_c(win, rank, size, unit, base));
    return query(window, CALLSITE(CALL_Win_shared_query_c), rank, size, unit, base);
}

int wrap_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *unit, void *base) {
    struct guarded *window = admit(win, CALL_Win_shared_query);
    if (!window)
        return PASS_UNKNOWN(Win_shared_query, win, (win, rank, size, unit, base));
    check_flavor(&window->model, CALLSITE(CALL_Win_shared_query), false);
    if (!window->shared)
        return queried(window, size, base,
                       next_layer.Win_shared_query(win, rank, size, unit, base));
    MPI_Aint wide_unit = 0;
    int error =
        query(window, CALLSITE(CALL_Win_shared_query), rank, size, unit ? &wide_unit : NULL, base);
    if (error == MPI_SUCCESS && unit)
        *unit = wide_unit > INT_MAX ? MPI_UNDEFINED : (int)wide_unit;
    return error;
}

/* False where the library's answer is the program's. */
static bool own_attribute(struct guarded *window, int key, void **in_c, MPI_Aint *in_fortran) {
    if (window->shared)
        return shared_attribute(window->shared, key, in_c, in_fortran);
    return window->realignment && realigned_attribute(window->realignment, key, in_c, in_fortran);
}

int wrap_Win_get_attr(MPI_Win win, int key, void *value, int *found) {
    struct guarded *window = admit(win, CALL_Win_get_attr);
    if (!window)
        return PASS_UNKNOWN(Win_get_attr, win, (win, key, value, found));
    int error = next_layer.Win_get_attr(win, key, value, found);
    void *in_c = NULL;
    MPI_Aint in_fortran = 0;
    if (error == MPI_SUCCESS && own_attribute(window, key, &in_c, &in_fortran))
        memcpy(value, &in_c, sizeof in_c);
    return error;
}

void correct_fortran_attribute(const void *win, const void *key, void *value) {
    int key_in_c = key_from_fortran(*(const fortran_int *)key);
    struct guarded *window = find_window(window_from_fortran(*(const fortran_int *)win));
    void *in_c = NULL;
    if (window)
        own_attribute(window, key_in_c, &in_c, value);
}

int wrap_Win_get_info(MPI_Win win, MPI_Info *info) {
    struct guarded *window = admit(win, CALL_Win_get_info);
    if (!window)
        return PASS_UNKNOWN(Win_get_info, win, (win, info));
    struct shared_window *shared = window->shared;
    int error = next_layer.Win_get_info(win, info);
    if (error != MPI_SUCCESS || !shared || !shared->spans_hosts)
        return error;
    return library.Info_set(*info, "alloc_shared_noncontig", shared->noncontig ? "true" : "false");
}

int wrap_Win_set_name(MPI_Win win, const char *name) {
    struct guarded *window = admit(win, CALL_Win_set_name);
    if (!window)
        return PASS_UNKNOWN(Win_set_name, win, (win, name));
    int error = next_layer.Win_set_name(win, name);
    if (error == MPI_SUCCESS)
        snprintf(window->model.name, sizeof window->model.name, "%s", name);
    return error;
}

int wrap_Win_set_errhandler(MPI_Win win, MPI_Errhandler handler) {
    if (!admit(win, CALL_Win_set_errhandler))
        return PASS_UNKNOWN(Win_set_errhandler, win, (win, handler));
    if (handler == MPI_ERRORS_ARE_FATAL)
        handler = verdict_fatal_handler();
    return next_layer.Win_set_errhandler(win, handler);
}

int wrap_Win_get_errhandler(MPI_Win win, MPI_Errhandler *handler) {
    if (!admit(win, CALL_Win_get_errhandler))
        return PASS_UNKNOWN(Win_get_errhandler, win, (win, handler));
    int error = next_layer.Win_get_errhandler(win, handler);
    if (error != MPI_SUCCESS || *handler == MPI_ERRORS_ARE_FATAL ||
        *handler != verdict_fatal_handler())
        return error;
    /* The program will free what it gets, so the library must count it as handed out. */
    library.Errhandler_free(handler);
    library.Win_set_errhandler(win, MPI_ERRORS_ARE_FATAL);
    error = library.Win_get_errhandler(win, handler);
    library.Win_set_errhandler(win, verdict_fatal_handler());
    return error;
}

static void note_new_info(struct guarded *window, MPI_Info info) {
    struct extents *extents = &window->model.extents;
    if (*hint_of(info, "no_locks").text) {
        store_relaxed(extents->own_no_locks, (uint8_t)promise_of(info, window->handle, "no_locks"));
        store_relaxed(extents->own_no_locks_is_new, true);
        store_relaxed(window->model.needs_care, true);
    }
    store_relaxed(extents->has_new_info, true);
}

int wrap_Win_set_info(MPI_Win win, MPI_Info info) {
    struct guarded *window = admit(win, CALL_Win_set_info);
    if (!window)
        return PASS_UNKNOWN(Win_set_info, win, (win, info));
    struct activity *activity = enter_window_collective(
        window->sync, &window->model, CALLSITE(CALL_Win_set_info), COLLECTIVE_SET_INFO);
    int error = leave_window_collective(window->sync, &window->model, activity,
                                        next_layer.Win_set_info(win, info));
    if (error == MPI_SUCCESS)
        note_new_info(window, info);
    return error;
}
