#include "lifecycle/fatal_errors.h"

#include "checker/refusals/refusals.h"
#include "lifecycle/exit_policy.h"
#include "lifecycle/handled_errors.h"
#include "mpi/job.h"
#include "os/hydra.h"
#include "os/stderr.h"
#include "report/log.h"

#include <stdlib.h>
#include <unistd.h>

static MPI_Errhandler for_windows;
static MPI_Errhandler for_comms;

/* In the MPICH family an object that was never given a handler uses MPI_COMM_WORLD's present one,
 * although it is said to have MPI_ERRORS_ARE_FATAL. A window that has ours must do the same. */
static bool default_is_fatal(void) {
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    if (library_is_open_mpi() || job.is_finalized ||
        library.Comm_get_errhandler(MPI_COMM_WORLD, &handler) != MPI_SUCCESS)
        return true;
    bool is_fatal = handler == MPI_ERRORS_ARE_FATAL || handler == for_comms;
    library.Errhandler_free(&handler);
    return is_fatal;
}

/* MPICH may then hold a lock while a handler runs, and fails an assertion in a call that takes it.
 */
static bool handlers_run_locked(void) {
    return job.thread_multiple && !library_is_open_mpi();
}

/* Returns only if the library may be asked to abort. */
static void before_abort(bool is_of_window, int error, bool is_locked) {
    refusal_in_handler(is_of_window, error, true);
    if (!is_locked && (!enforces_itself() || !log_host_has_errors()))
        return;
    char text[MPI_MAX_ERROR_STRING] = "";
    library.Error_string(error, text, &(int){0});
    say("fatal MPI error on rank %d: %s", job.rank, text);
    const int status = status_at_abort(error);
    if (!is_locked)
        flush_and_abort(status);
    flush_program_output(); /* MPI_Abort takes the lock too. */
    drain_stream(STDERR_FILENO);
    hydra_abort(status);
    _exit((unsigned char)status ? status : EXIT_FAILURE);
}

static _Thread_local struct {
    MPI_Win win;
    int error;
} failure;

static void raise_failure(void) {
    const struct window *window = find_window((uintptr_t)failure.win);
    const int error = failure.error;
    if (window && !window->has_chosen_errhandler && !default_is_fatal()) {
        refusal_in_handler(true, error, false);
        library.Comm_call_errhandler(MPI_COMM_WORLD, error);
        error_was_handled = error;
        return;
    }
    before_abort(true, error, false);
    library.Win_set_errhandler(failure.win, MPI_ERRORS_ARE_FATAL);
    library.Win_call_errhandler(failure.win, error);
}

/* NOLINTBEGIN(readability-non-const-parameter,cert-dcl50-cpp): MPI sets the signatures */
static void abort_on_window(MPI_Win *win, int *error, ...) {
    failure.win = *win;
    failure.error = *error;
    if (!handlers_run_locked())
        raise_failure();
    else if (*error != MPI_SUCCESS && *error == raising.error_class)
        raising.handler = raise_failure;
    else if (!run_after_call(raise_failure))
        before_abort(true, *error, true);
}

static void abort_on_comm(MPI_Comm *comm, int *error, ...) {
    before_abort(false, *error, handlers_run_locked());
    library.Comm_set_errhandler(*comm, MPI_ERRORS_ARE_FATAL);
    library.Comm_call_errhandler(*comm, *error);
}
/* NOLINTEND(readability-non-const-parameter,cert-dcl50-cpp) */

static void create_handlers(void) {
    library.Win_create_errhandler(abort_on_window, &for_windows);
    library.Comm_create_errhandler(abort_on_comm, &for_comms);
}

static bool has_handlers(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (job.options.checks == CHECKS_OFF && !job.options.fixups && !enforces_itself())
        return false;
    pthread_once(&once, create_handlers);
    return true;
}

MPI_Errhandler own_fatal_errhandler(void) {
    return has_handlers() ? for_windows : MPI_ERRORS_ARE_FATAL;
}

void intercept_fatal_errors_of(const struct window *window) {
    if (!has_handlers())
        return;
    if (handlers_run_locked() ||
        (!library_is_open_mpi() && !library_is("MPICH 3") && !library_is("MPICH 4.0")))
        keep_handled_errors();
    library.Win_set_errhandler(handle_of(window), for_windows);
}

/* Returns whether `comm` had the first handler. Another thread may have set one of the program's.
 */
static bool replace_handler(MPI_Comm comm, MPI_Errhandler from, MPI_Errhandler to) {
    MPI_Errhandler present = MPI_ERRHANDLER_NULL;
    if (library.Comm_get_errhandler(comm, &present) != MPI_SUCCESS)
        return false;
    bool is_replaced = present == from && library.Comm_set_errhandler(comm, to) == MPI_SUCCESS;
    library.Errhandler_free(&present);
    return is_replaced;
}

static _Thread_local MPI_Comm intercepted_comms[2];
static _Thread_local size_t intercepted_count;

void intercept_fatal_errors(MPI_Comm comm) {
    if (intercepted_count < COUNT_OF(intercepted_comms) && comm != MPI_COMM_NULL && comm &&
        has_handlers() && default_is_fatal() &&
        replace_handler(comm, MPI_ERRORS_ARE_FATAL, for_comms))
        intercepted_comms[intercepted_count++] = comm;
}

int restore_fatal_errors(int error) {
    while (intercepted_count > 0)
        replace_handler(intercepted_comms[--intercepted_count], for_comms, MPI_ERRORS_ARE_FATAL);
    return error;
}
