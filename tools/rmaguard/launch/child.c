#include "launch/child.h"

#include "os/clock.h"
#include "os/stderr.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const int forwarded[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
                                SIGALRM, SIGABRT, SIGXCPU, SIGURG,  SIGPWR};

static sigset_t awaited;
static sigset_t inherited_mask;
static struct sigaction inherited_child_action;

int cannot_execute(const char *program, int cause) {
    bool searched = cause == ENOENT && !strchr(program, '/');
    say("cannot run %s: %s", program, searched ? "command not found" : strerror(cause));
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
}

void child_hold_signals(void) {
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(forwarded); i++)
        sigaddset(&awaited, forwarded[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&awaited, number);
    sigset_t held = awaited;
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &held, &inherited_mask);
    /* If SIGCHLD came to us ignored, the kernel would discard the child's status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_child_action);
}

_Noreturn static void become(char **command, int failure_fd) {
    /* Whoever kills us outright means to end the job, as killing the launcher would have. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigaction(SIGCHLD, &inherited_child_action, NULL);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    execvp(command[0], command);
    int cause = errno;
    write_all(failure_fd, (const char *)&cause, sizeof cause);
    _exit(STATUS_NOT_FOUND);
}

/* The child stays in our process group, so that it can read the terminal and be stopped with us. */
pid_t child_start(char **command, int *status) {
    int failure[2]; /* tells a command that did not start from one that exits with 127 */
    if (pipe2(failure, O_CLOEXEC) != 0) {
        *status = cannot_execute(command[0], errno);
        return -1;
    }
    pid_t child = fork();
    if (child == 0)
        become(command, failure[1]);
    int cause = errno;
    close(failure[1]);
    if (child > 0 && read(failure[0], &cause, sizeof cause) == sizeof cause) {
        waitpid(child, NULL, 0);
        child = -1;
    }
    close(failure[0]);
    if (child < 0)
        *status = cannot_execute(command[0], cause);
    return child;
}

/* A terminal signals the whole process group, and launchers take a second Ctrl-C as an order to
 * quit without cleaning up. Only a hang-up is different: it goes to the session's leader alone. */
static bool child_got_it_too(const siginfo_t *signal, pid_t child) {
    if (signal->si_code != SI_KERNEL || getpgid(child) != getpgrp())
        return false;
    return signal->si_signo == SIGINT || signal->si_signo == SIGQUIT ||
           (signal->si_signo == SIGHUP && getsid(0) != getpid());
}

bool child_has_ended(pid_t child, int *status) {
    int how = 0;
    if (waitpid(child, &how, WNOHANG) != child)
        return false;
    *status = WIFSIGNALED(how) ? STATUS_SIGNAL_BASE + WTERMSIG(how) : WEXITSTATUS(how);
    return true;
}

double monotonic_seconds(void) {
    return (double)now_ns() / SECOND;
}

bool child_wait(pid_t child, double seconds, int *status) {
    double deadline = monotonic_seconds() + seconds;
    while (!child_has_ended(child, status)) {
        double left = deadline - monotonic_seconds();
        if (left <= 0)
            return false;
        struct timespec limit = {.tv_sec = (time_t)left};
        limit.tv_nsec = (long)((left - (double)limit.tv_sec) * 1e9);
        siginfo_t signal;
        int number = sigtimedwait(&awaited, &signal, &limit);
        if (number > 0 && number != SIGCHLD && !child_got_it_too(&signal, child))
            kill(child, number);
    }
    return true;
}
