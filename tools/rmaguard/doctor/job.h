/* One launch of the prober, watched until it ends, reports a fault, hangs or runs out of time. */
#pragma once

#include "transcript.h"

struct job_limits {
    double seconds;  /* for all of it */
    double patience; /* the least time without progress that is taken for a hang */
    bool awaits_end; /* if not, MPI_Finalize gets only a moment, and is not judged */
};

enum job_end {
    JOB_EXITED,
    JOB_DISMISSED, /* it had said all that we need */
    JOB_HUNG,
    JOB_OUT_OF_TIME,
    JOB_INTERRUPTED,
};

struct job {
    struct transcript transcript;
    enum job_end end;
    int status;     /* the launcher's, if it exited */
    double silence; /* for how long there was no progress, if it hung */
    double seconds;
};

/* The signal that has asked us to quit since child_hold_signals, or 0. */
int jobs_interruption(void);

/* Nothing of the job is left when this returns. The caller frees the transcript. */
void job_run(struct job *job, char **command, struct job_limits limits);
