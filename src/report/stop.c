#include "report/stop.h"

#include "os/stderr.h"
#include "os/thread.h"
#include "report/coverage.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* With the default action, since MPI libraries' handlers print a stack and may exit with no core.
 */
static void raise_by_default(int number) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_CORE, &limit) == 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    struct sigaction former;
    sigset_t only;
    sigset_t blocked;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &former);
    pthread_sigmask(SIG_UNBLOCK, &only, &blocked);
    raise(number);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    sigaction(number, &former, NULL);
}

/* Attaching interrupts sigwaitinfo. So would any handler, such as a profiler's, so only the signals
 * that end a job get through. */
static void await_debugger(void) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    /* For good, since the library may have set the same for copies between ranks. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sigset_t others;
    sigset_t none;
    sigset_t blocked;
    sigfillset(&others);
    sigdelset(&others, SIGHUP);
    sigdelset(&others, SIGINT);
    sigdelset(&others, SIGTERM);
    sigemptyset(&none);
    pthread_sigmask(SIG_BLOCK, &others, &blocked);
    say("rank %d waits for a debugger, in thread %u. On %s, run: gdb -p %d", reporting_rank,
        thread_id(), host, getpid());
    sigwaitinfo(&none, NULL);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
}

void stop_for_debugger(enum stop_action action) {
    const int saved_errno = errno;
    if (action == STOP_WAIT)
        await_debugger();
    else
        raise_by_default(action == STOP_TRAP ? SIGTRAP : SIGABRT);
    errno = saved_errno;
}
