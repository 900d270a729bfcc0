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

/* MPI has no call for this. A probe that finds nothing does it, and takes nothing away. It may
 * reach a cancellation point, which the program's own call would not have. */
void library_progress(void) {
    int found = 0;
    int cancellation = 0;
    MPI_Comm comm = job.everyone != MPI_COMM_NULL ? job.everyone : MPI_COMM_WORLD;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    library.Iprobe(MPI_ANY_SOURCE, TAG_NEVER_SENT, comm, &found, MPI_STATUS_IGNORE);
    pthread_setcancelstate(cancellation, NULL);
}

static void *exit_when_overdue(void *unused) {
    (void)unused;
    sleep(ABORT_LIMIT_S);
    _exit(abort_status);
}

void job_abort(int status) {
    drain_stream(STDERR_FILENO);
    /* An abort may run exit handlers, or wait for the launcher, and either can hang. */
    struct own_thread timer;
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

static int64_t reserve_tag(int64_t lowest) {
    static _Atomic int64_t next = FIRST_TOKEN_TAG;
    int64_t seen = next;
    while (!atomic_compare_exchange_weak(&next, &seen, (seen > lowest ? seen : lowest) + 1))
        continue;
    return seen > lowest ? seen : lowest;
}

/* Members that have made the same windows agree at once, and others in the second round, unless
 * another thread takes the tag in between. */
int agree_on_tag(MPI_Comm comm) {
    for (int64_t tag = reserve_tag(0);;) {
        int64_t extremes[] = {tag, -tag};
        if (library.Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT64_T, MPI_MAX, comm) !=
                MPI_SUCCESS ||
            extremes[0] > library_highest_tag())
            return 0;
        if (extremes[0] == -extremes[1])
            return (int)tag;
        if (tag < extremes[0])
            tag = reserve_tag(extremes[0]);
    }
}
