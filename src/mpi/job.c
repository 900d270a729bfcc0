#include "mpi/job.h"

#include "os/stderr.h"
#include "os/thread.h"
#include "report/coverage.h"
#include "report/log.h"

#include <unistd.h>

enum { ABORT_LIMIT_S = 10 };

struct job job;

static _Atomic int abort_status;

bool own_call_succeeded(int error) {
    if (error != MPI_SUCCESS)
        coverage_gap("it could not reach another rank, which may have died");
    return error == MPI_SUCCESS;
}

/* MPI has no call for this. A probe that finds nothing does it, and takes nothing away. */
void library_progress(void) {
    int found = 0;
    MPI_Comm comm = job.everyone != MPI_COMM_NULL ? job.everyone : MPI_COMM_WORLD;
    library.Iprobe(MPI_ANY_SOURCE, TAG_NEVER_SENT, comm, &found, MPI_STATUS_IGNORE);
}

static void *exit_when_overdue(void *unused) {
    (void)unused;
    sleep(ABORT_LIMIT_S);
    _exit(abort_status);
}

void job_abort(int status) {
    drain_stream(STDERR_FILENO);
    /* An abort may run exit handlers, or wait for the launcher, and either can hang. */
    pthread_t timer;
    abort_status = status;
    start_own_thread(&timer, exit_when_overdue);
    library.Abort(MPI_COMM_WORLD, status);
    _exit(status);
}

void job_out_of_memory(void) {
    int status =
        job.options.enforce && log_has_errors ? job.options.error_exitcode : STATUS_UNCHECKED;
    coverage_gap("it ran out of memory");
    say("rank %d is out of memory and cannot keep step with the others, so the job is ended",
        job.rank);
    job_abort(status);
}
