#include "os/signal_hold.h"

#include "util/compiler.h"

#include <errno.h>
#include <pthread.h>

static const int write_signals[] = {SIGPIPE, SIGXFSZ};

/* The kernel ends a process that has one of these blocked when it strikes. */
static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};

void signals_hold(struct signal_hold *hold, enum held_signals which) {
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(write_signals); i++)
        sigaddset(&held, write_signals[i]);
    if (which == HOLD_ALL_BUT_FAULTS)
        sigfillset(&held);
    for (size_t i = 0; which == HOLD_ALL_BUT_FAULTS && i < COUNT_OF(faults); i++)
        sigdelset(&held, faults[i]);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &hold->cancellation);
    pthread_sigmask(SIG_BLOCK, &held, &hold->mask);
    sigpending(&hold->pending);
}

void signals_release(const struct signal_hold *hold) {
    int saved_errno = errno;
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(write_signals); i++) {
        if (!sigismember(&pending, write_signals[i]) ||
            sigismember(&hold->pending, write_signals[i]))
            continue;
        sigset_t ours;
        sigemptyset(&ours);
        sigaddset(&ours, write_signals[i]);
        sigtimedwait(&ours, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &hold->mask, NULL);
    pthread_setcancelstate(hold->cancellation, NULL);
    errno = saved_errno;
}
