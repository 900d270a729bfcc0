#include "lifecycle/fatal_errors.h"

#include "checker/refusals/refusals.h"
#include "lifecycle/exit_policy.h"
#include "mpi/job.h"
#include "os/stderr.h"
#include "report/log.h"

static void before_abort(bool is_of_window, int error) {
    refusal_in_handler(is_of_window, error, true);
    if (!enforces_itself() || !log_host_has_errors())
        return;
    char text[MPI_MAX_ERROR_STRING] = "";
    library.Error_string(error, text, &(int){0});
    say("fatal MPI error on rank %d: %s", job.rank, text);
    flush_and_abort(status_at_abort(error));
}

/* NOLINTBEGIN(readability-non-const-parameter,cert-dcl50-cpp): MPI sets the signatures */
static void abort_on_window(MPI_Win *win, int *error, ...) {
    before_abort(true, *error);
    library.Win_set_errhandler(*win, MPI_ERRORS_ARE_FATAL);
    library.Win_call_errhandler(*win, *error);
}

static void abort_on_comm(MPI_Comm *comm, int *error, ...) {
    before_abort(false, *error);
    library.Comm_set_errhandler(*comm, MPI_ERRORS_ARE_FATAL);
    library.Comm_call_errhandler(*comm, *error);
}
/* NOLINTEND(readability-non-const-parameter,cert-dcl50-cpp) */

static MPI_Errhandler for_windows;
static MPI_Errhandler for_comms;

static void create_handlers(void) {
    library.Win_create_errhandler(abort_on_window, &for_windows);
    library.Comm_create_errhandler(abort_on_comm, &for_comms);
}

static bool has_handlers(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (job.options.checks == CHECKS_OFF && !enforces_itself())
        return false;
    pthread_once(&once, create_handlers);
    return true;
}

MPI_Errhandler own_fatal_errhandler(void) {
    return has_handlers() ? for_windows : MPI_ERRORS_ARE_FATAL;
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
        has_handlers() && replace_handler(comm, MPI_ERRORS_ARE_FATAL, for_comms))
        intercepted_comms[intercepted_count++] = comm;
}

int restore_fatal_errors(int error) {
    while (intercepted_count > 0)
        replace_handler(intercepted_comms[--intercepted_count], for_comms, MPI_ERRORS_ARE_FATAL);
    return error;
}
