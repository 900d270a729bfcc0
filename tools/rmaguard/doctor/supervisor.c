#include "supervisor.h"

#include "launch/child.h"
#include "os/clock.h"
#include "os/stderr.h"
#include "processes.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* What outlives its launcher is not cleaning up for it. */
#define STRAYS_GRACE 0.1

/* Returns true if the launcher has ended, and false if we are to end it. */
static bool await_launcher(pid_t launcher, int *status) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGTERM);
    while (!child_has_ended(launcher, status))
        if (sigwaitinfo(&awaited, NULL) == SIGTERM)
            return false;
    return true;
}

static void await_descendants(double seconds) {
    double deadline = monotonic_seconds() + seconds;
    struct timespec nap = timespec_of(5 * MILLISECOND);
    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0 && monotonic_seconds() < deadline;)
        if (ended == 0)
            nanosleep(&nap, NULL);
}

_Noreturn static void keep(char **command, int output, pid_t parent) {
    /* In a group of its own the launcher gets one signal, from us. A second one, from the
     * terminal, would make it quit without cleaning up. */
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (getppid() != parent || dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0 ||
        dup2(nothing, STDIN_FILENO) < 0)
        _exit(EXIT_FAILURE);
    int status = EXIT_FAILURE;
    pid_t launcher = child_start(command, &status);
    bool has_ended = launcher < 0 || await_launcher(launcher, &status);
    kill(-getpid(), SIGTERM); /* the group, since the real launcher may be behind a script */
    await_descendants(has_ended ? STRAYS_GRACE : SUPERVISOR_GRACE);
    kill_descendants();
    _exit(status);
}

bool supervisor_start(struct supervisor *supervisor, char **command) {
    int ends[2] = {-1, -1};
    pid_t parent = getpid();
    pid_t process = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (process == 0) {
        close(ends[0]);
        keep(command, ends[1], parent);
    }
    if (process < 0) {
        say("cannot start a process: %s", strerror(errno));
        close(ends[0]);
    }
    close(ends[1]);
    *supervisor = (struct supervisor){.process = process, .output = ends[0]};
    return process > 0;
}

void supervisor_stop(const struct supervisor *supervisor) {
    kill(supervisor->process, SIGTERM);
}

int supervisor_finish(const struct supervisor *supervisor) {
    close(supervisor->output);
    /* A process that is stuck in the kernel survives SIGKILL, and its supervisor stays with it. */
    int status = EXIT_FAILURE;
    struct timespec nap = timespec_of(MILLISECOND);
    double deadline = monotonic_seconds() + SUPERVISOR_GRACE;
    while (!child_has_ended(supervisor->process, &status) && monotonic_seconds() < deadline)
        nanosleep(&nap, NULL);
    return status;
}
