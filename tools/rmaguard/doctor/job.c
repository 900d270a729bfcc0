#include "job.h"

#include "launch/child.h"
#include "os/stderr.h"
#include "supervisor.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { TICK_MS = 50 };

/* Making a window takes a library dozens of steps like a barrier, with no sign of progress. */
#define BARRIERS_IN_A_CALL 100
#define SILENCE_GROWTH 4
#define MOMENT 0.5

static int interruption;

int jobs_interruption(void) {
    static const int requests[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM, SIGXCPU};
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(requests) && !interruption; i++) {
        struct sigaction action;
        sigaction(requests[i], NULL, &action);
        if (sigismember(&pending, requests[i]) && action.sa_handler != SIG_IGN)
            interruption = requests[i];
    }
    return interruption;
}

/* Waits for at most a tick. False at the end of the output. */
static bool listen_to(const struct supervisor *supervisor, struct transcript *transcript) {
    if (poll(&(struct pollfd){.fd = supervisor->output, .events = POLLIN}, 1, TICK_MS) <= 0)
        return true;
    char bytes[16384];
    ssize_t count = read(supervisor->output, bytes, sizeof bytes);
    if (count > 0)
        transcript_add(transcript, bytes, (size_t)count);
    return count > 0;
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

/* A job that has been slow before, or whose barriers are, gets longer. */
static bool hangs(const struct job *job, double timeout, double longest_silence) {
    const struct transcript *said = &job->transcript;
    /* Launchers may queue and tidy up at leisure, and MPI_Init shows no progress to go by. */
    if (!transcript_all_joined(said) || said->ended >= said->size)
        return false;
    double by_pace =
        said->barrier_seconds > 0 ? BARRIERS_IN_A_CALL * said->barrier_seconds : 2 * timeout;
    return job->silence > larger(timeout, larger(by_pace, SILENCE_GROWTH * longest_silence));
}

static bool has_said_all(const struct job *job, double timeout) {
    const struct transcript *said = &job->transcript;
    /* One rank can be past the first probe while others have yet to be heard from. */
    bool awaits_others =
        said->failure_stage > 0 && !transcript_all_joined(said) && job->silence < timeout;
    return said->unusable || (said->failure && !awaits_others);
}

/* Returns the stage that is to be shown next. */
static int show_progress(const struct job *job, const struct job_spec *spec, int stage) {
    for (; stage <= transcript_stage(&job->transcript) && stage < spec->count; stage++)
        say("doctor: probing %s%s", probe_specs[spec->probes[stage]].name, spec->remark);
    return stage;
}

double job_stage_began(const struct job *job, int stage) {
    return stage == 0 ? job->began : job->transcript.verdicts[stage - 1].time;
}

static enum job_end monitor(struct job *job, const struct supervisor *supervisor,
                            const struct job_spec *spec) {
    struct transcript *said = &job->transcript;
    double longest_silence = 0;
    int shown = show_progress(job, spec, 0);
    for (double before = job->began;;) {
        unsigned long records = said->records;
        bool was_running = transcript_all_joined(said);
        if (!listen_to(supervisor, said)) /* Past the deadline, ranks end themselves. */
            return monotonic_seconds() > spec->deadline ? JOB_OUT_OF_TIME : JOB_EXITED;
        shown = show_progress(job, spec, shown);
        double now = monotonic_seconds();
        /* If we were kept from running for long, so may the job have been. */
        job->silence += now - before < MOMENT ? now - before : 0;
        before = now;
        if (said->records != records) {
            longest_silence = was_running ? larger(longest_silence, job->silence) : 0;
            job->silence = 0;
        }
        if (has_said_all(job, spec->timeout))
            return JOB_STOPPED;
        if (jobs_interruption())
            return JOB_INTERRUPTED;
        if (hangs(job, spec->timeout, longest_silence))
            return JOB_HUNG;
        if (now > spec->deadline ||
            now > job_stage_began(job, transcript_stage(said)) + spec->seconds_each)
            return JOB_OUT_OF_TIME;
    }
}

/* What a job says while we end it is our doing, and no evidence. */
static void stop_job(const struct supervisor *supervisor) {
    struct transcript ignored;
    transcript_init(&ignored);
    supervisor_stop(supervisor);
    double deadline = monotonic_seconds() + SUPERVISOR_GRACE + MOMENT;
    while (listen_to(supervisor, &ignored) && monotonic_seconds() < deadline)
        continue;
    transcript_free(&ignored);
}

void job_run(struct job *job, const struct job_spec *spec) {
    double now = monotonic_seconds();
    *job = (struct job){.end = JOB_EXITED, .status = EXIT_FAILURE, .began = now, .ended = now};
    transcript_init(&job->transcript);
    struct supervisor supervisor;
    if (!supervisor_start(&supervisor, spec->command))
        return;
    job->end = monitor(job, &supervisor, spec);
    if (job->end == JOB_EXITED)
        transcript_add(&job->transcript, "\n", 1);
    else
        stop_job(&supervisor);
    job->status = supervisor_finish(&supervisor);
    job->ended = monotonic_seconds();
}
