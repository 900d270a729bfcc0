/* The ways into MPI besides a launcher and MPI_Init: sessions and spawning. */
#include "wrappers/startups.h"
#include "mpi/job.h"

#include "report/coverage.h"
#include "report/journal.h"
#include "report/unchecked.h"
#include "transport/handshake/presence.h"
#include "wrappers/wrappers.h"

int wrap_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session) {
    /* After the first, other threads may be using the launcher's socket. */
    static atomic_flag has_come = ATOMIC_FLAG_INIT;
    bool has_begun = !atomic_flag_test_and_set(&has_come) && !job.active && presence_begin();
    int error = next_layer.Session_init(info, handler, session);
    presence_end(has_begun);
    if (error != MPI_SUCCESS)
        return error;
    job.has_sessions = true;
    if (!job.active) {
        char mpi[96];
        library_describe(mpi, sizeof mpi);
        unchecked_for_now(mpi, "the program starts MPI with MPI_Session_init");
    }
    return MPI_SUCCESS;
}

/* Parent and child exchange nothing: a greeting to a process without rmaguard could reach its
 * program. Each tells its journal, and `rmaguard run` compares the numbers. */
static int spawned(int root, MPI_Comm parents, const MPI_Comm *children, int error) {
    int rank = 0;
    int count = 0;
    if (error != MPI_SUCCESS || *children == MPI_COMM_NULL)
        return error;
    library.Comm_rank(parents, &rank);
    library.Comm_remote_size(*children, &count);
    if (rank == root && journal_is_collected())
        journal_children(count);
    else if (rank == root && job.active && !job.is_finalized)
        coverage_gap(
            "it spawned processes, and only rmaguard run can tell whether they were checked");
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

void note_parent_job(void) {
    MPI_Comm parents = MPI_COMM_NULL;
    library.Comm_get_parent(&parents);
    if (parents == MPI_COMM_NULL)
        return;
    if (journal_is_collected())
        journal_parent();
    else if (job.rank == 0)
        coverage_gap("it was spawned, and only rmaguard run reports it together with its parent");
}
