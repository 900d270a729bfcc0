/* The calls that start and end MPI, and those that start further processes. */
#include "lifecycle/lifecycle.h"
#include "lifecycle/exit_policy.h"
#include "mpi/job.h"
#include "state/thread_level.h"
#include "wrappers/wrappers.h"

int wrap_Init(int *argc, char ***argv) {
    bool has_begun = lifecycle_before_init(CALL_Init, __builtin_return_address(0));
    return lifecycle_after_init(CALL_Init, has_begun, next_layer.Init(argc, argv));
}

/* MPICH accepts NULL for `provided`, and programs rely on it. */
int wrap_Init_thread(int *argc, char ***argv, int required, int *provided) {
    int ignored = 0;
    bool has_begun = lifecycle_before_init(CALL_Init_thread, __builtin_return_address(0));
    return lifecycle_after_init(
        CALL_Init_thread, has_begun,
        next_layer.Init_thread(argc, argv, required, provided ? provided : &ignored));
}

int wrap_Finalize(void) {
    if (!job.is_finalized)
        job.finalize_call = CALLSITE(CALL_Finalize);
    int error = next_layer.Finalize();
    if (error == MPI_SUCCESS && job.active) {
        job.is_finalized = true;
        callers_forbid_all();
    }
    return error;
}

static int abort_job(struct call_context *call) {
    return next_layer.Abort((MPI_Comm)call->arguments[0],
                            status_at_abort(LAST_ARGUMENT(call, int)));
}

int wrap_Abort(MPI_Comm comm, int status) {
    return HANDLE(abort_job, Abort, comm, status);
}

int wrap_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session) {
    bool has_begun = lifecycle_before_session();
    return lifecycle_after_session(has_begun, next_layer.Session_init(info, handler, session));
}

static int spawned(int root, MPI_Comm parents, const MPI_Comm *children, int error) {
    int rank = 0;
    int count = 0;
    if (error != MPI_SUCCESS || *children == MPI_COMM_NULL)
        return error;
    library.Comm_rank(parents, &rank);
    library.Comm_remote_size(*children, &count);
    if (rank == root)
        lifecycle_after_spawn(count);
    return MPI_SUCCESS;
}

int wrap_Comm_spawn(const char *command, char *arguments[], int count, MPI_Info info, int root,
                    MPI_Comm parents, MPI_Comm *children, int errors[]) {
    int error =
        next_layer.Comm_spawn(command, arguments, count, info, root, parents, children, errors);
    return spawned(root, parents, children, error);
}

int wrap_Comm_spawn_multiple(int programs, char *commands[], char **arguments[], const int counts[],
                             const MPI_Info infos[], int root, MPI_Comm parents, MPI_Comm *children,
                             int errors[]) {
    int error = next_layer.Comm_spawn_multiple(programs, commands, arguments, counts, infos, root,
                                               parents, children, errors);
    return spawned(root, parents, children, error);
}
