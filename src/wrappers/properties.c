/* What else a window has: segments, attributes, info, a name and an error handler. */
#include "wrappers/properties.h"

#include "checker/arguments/attachments.h"
#include "checker/epochs/access.h"
#include "checker/lifetime/release_hooks.h"
#include "lifecycle/error_handlers.h"
#include "mpi/info_keys.h"
#include "wrappers/window_calls.h"
#include "wrappers/wrappers.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* All that a call on a window needs, if no rule is about its other arguments. An error may
 * therefore be the program's. */
static int admit_and_pass_on(struct call_context *call) {
    error_is_explained = true;
    int error = window_of_call(call) ? pass_on(call) : pass_unknown(call);
    error_is_explained = false;
    return error;
}

int wrap_Win_get_group(MPI_Win win, MPI_Group *group) {
    return admit_and_pass_on(CALL_CONTEXT(Win_get_group, win, group));
}

int wrap_Win_set_attr(MPI_Win win, int key, void *value) {
    return admit_and_pass_on(CALL_CONTEXT(Win_set_attr, win, key, value));
}

int wrap_Win_delete_attr(MPI_Win win, int key) {
    return admit_and_pass_on(CALL_CONTEXT(Win_delete_attr, win, key));
}

int wrap_Win_get_name(MPI_Win win, char *name, int *length) {
    return admit_and_pass_on(CALL_CONTEXT(Win_get_name, win, name, length));
}

int wrap_Win_call_errhandler(MPI_Win win, int error) {
    return admit_and_pass_on(CALL_CONTEXT(Win_call_errhandler, win, error));
}

static int query(struct call_context *call, int rank, MPI_Aint *size, MPI_Aint *unit, void *base) {
    struct window *window = window_of_call(call);
    if (!window)
        return pass_unknown(call);
    struct callsite site = site_of(call);
    check_flavor(window, site, false);
    check_target(window, site, target_of(rank));
    note_call(call, NO_TARGET)->address = site.address;
    int error = window->implementation->query(window, site, rank, size, unit, base);
    if (error)
        return refusal_returned(call->id, error);
    memory_queried(window, *(void **)base, *size);
    return MPI_SUCCESS;
}

int wrap_Win_shared_query_c(MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *unit, void *base) {
    return query(CALL_CONTEXT(Win_shared_query_c, win, rank, size, unit, base), rank, size, unit,
                 base);
}

int wrap_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *unit, void *base) {
    struct call_context *call = CALL_CONTEXT(Win_shared_query, win, rank, size, unit, base);
    MPI_Aint wide_unit = 0;
    int error = query(call, rank, size, unit ? &wide_unit : NULL, base);
    if (error == MPI_SUCCESS && call->window && unit)
        *unit = wide_unit > INT_MAX ? MPI_UNDEFINED : (int)wide_unit;
    return error;
}

/* False where the library's answer is the program's. */
static bool own_attribute(struct window *window, int key, void **in_c, MPI_Aint *in_fortran) {
    return window && window->implementation->attribute &&
           window->implementation->attribute(window, key, in_c, in_fortran);
}

int wrap_Win_get_attr(MPI_Win win, int key, void *value, int *found) {
    struct call_context *call = CALL_CONTEXT(Win_get_attr, win, key, value, found);
    int error = admit_and_pass_on(call);
    void *in_c = NULL;
    if (error == MPI_SUCCESS && own_attribute(call->window, key, &in_c, &(MPI_Aint){0}))
        memcpy(value, &in_c, sizeof in_c);
    return error;
}

void correct_fortran_attribute(const void *win, const void *key, void *value) {
    own_attribute(find_window((uintptr_t)window_from_fortran(*(const fortran_int *)win)),
                  key_from_fortran(*(const fortran_int *)key), &(void *){NULL}, value);
}

int wrap_Win_get_info(MPI_Win win, MPI_Info *info) {
    struct call_context *call = CALL_CONTEXT(Win_get_info, win, info);
    int error = admit_and_pass_on(call);
    if (error != MPI_SUCCESS || !call->window || !call->window->implementation->amend_info)
        return error;
    return call->window->implementation->amend_info(call->window, *info);
}

int wrap_Win_set_info(MPI_Win win, MPI_Info info) {
    struct call_context *call = CALL_CONTEXT(Win_set_info, win, info);
    struct window *window = window_of_call(call);
    if (!window)
        return pass_unknown(call);
    struct activity *activity = enter_window_collective(window, site_of(call), COLLECTIVE_SET_INFO);
    int error = leave_window_collective(window, activity, admit_and_pass_on(call));
    if (error != MPI_SUCCESS)
        return error;
    struct extents *extents = &window->extents;
    if (*hint_of(info, "no_locks").text) {
        enum promise promise = promise_of(info, win, "no_locks");
        if (promise && error_class_of(window, MISUSE_NO_LOCKS))
            promise = PROMISE_USED;
        store_relaxed(extents->own_no_locks, (uint8_t)promise);
        store_relaxed(extents->own_no_locks_is_new, true);
        store_relaxed(window->needs_full_checks, true);
    }
    store_relaxed(extents->has_new_info, true);
    return MPI_SUCCESS;
}

int wrap_Win_set_name(MPI_Win win, const char *name) {
    struct call_context *call = CALL_CONTEXT(Win_set_name, win, name);
    int error = admit_and_pass_on(call);
    if (error == MPI_SUCCESS && call->window)
        snprintf(call->window->name, sizeof call->window->name, "%s", name);
    return error;
}

int wrap_Win_set_errhandler(MPI_Win win, MPI_Errhandler handler) {
    bool is_replaced = handler == MPI_ERRORS_ARE_FATAL && find_window((uintptr_t)win);
    struct call_context *call =
        CALL_CONTEXT(Win_set_errhandler, win, is_replaced ? own_fatal_errhandler() : handler);
    int error = admit_and_pass_on(call);
    if (error == MPI_SUCCESS && call->window)
        call->window->has_chosen_errhandler = true;
    return error;
}

int wrap_Win_get_errhandler(MPI_Win win, MPI_Errhandler *handler) {
    struct call_context *call = CALL_CONTEXT(Win_get_errhandler, win, handler);
    int error = admit_and_pass_on(call);
    if (error != MPI_SUCCESS || !call->window || *handler == MPI_ERRORS_ARE_FATAL ||
        *handler != own_fatal_errhandler())
        return error;
    /* The program will free what it gets, so the library must count it as handed out. */
    library.Errhandler_free(handler);
    library.Win_set_errhandler(win, MPI_ERRORS_ARE_FATAL);
    error = library.Win_get_errhandler(win, handler);
    library.Win_set_errhandler(win, own_fatal_errhandler());
    return error;
}

int wrap_Win_create_errhandler(MPI_Win_errhandler_function *function, MPI_Errhandler *handler) {
    return next_layer.Win_create_errhandler(
        (MPI_Win_errhandler_function *)error_handler_for((any_function)function), handler);
}

int wrap_Comm_create_errhandler(MPI_Comm_errhandler_function *function, MPI_Errhandler *handler) {
    return next_layer.Comm_create_errhandler(
        (MPI_Comm_errhandler_function *)error_handler_for((any_function)function), handler);
}
