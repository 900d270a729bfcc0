/* One launch of the prober, monitored until it ends, reports a fault, hangs or runs out of time. */
#pragma once

#include "transcript.h"

struct job_spec {
    char **command;
    int probes[PROBE_COUNT]; /* by stage */
    int count;
    double deadline;
    double seconds_each; /* for any one probe */
    double timeout;      /* the least time without progress that is taken for a hang */
    const char *remark;  /* follows a probe's name when its start is shown */
};

enum job_end {
    JOB_EXITED,
    JOB_STOPPED, /* by us, since it has reported a failure */
    JOB_HUNG,
    JOB_OUT_OF_TIME,
    JOB_INTERRUPTED,
};

struct job {
    struct transcript transcript;
    enum job_end end;
    int status;     /* the launcher's, if it exited */
    double silence; /* for how long there was no progress, if it hung */
    double began, ended;
};

/* The signal that has asked us to quit since child_hold_signals, or 0. */
int jobs_interruption(void);

/* `stage` is at most the one that the job is in. */
double job_stage_began(const struct job *job, int stage);

/* Nothing of the job is left when this returns. The caller frees the transcript. */
void job_run(struct job *job, const struct job_spec *spec);
