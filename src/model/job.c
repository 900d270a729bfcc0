#include "model/job.h"

#include "base/message.h"
#include "report/coverage.h"
#include "report/log.h"

#include <unistd.h>

struct job job;

void job_out_of_memory(void) {
    int status =
        job.options.enforce && log_has_errors() ? job.options.error_exitcode : STATUS_UNCHECKED;
    coverage_gap("it ran out of memory");
    say("rank %d is out of memory and cannot keep step with the others, so the job is ended",
        job.rank);
    drain_stream(STDERR_FILENO);
    library.Abort(MPI_COMM_WORLD, status);
    _exit(status);
}
