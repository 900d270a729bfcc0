#include "os/guarded_call.h"

#include "os/thread_id.h"
#include "util/compiler.h"

#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

static const int faults[] = {SIGSEGV, SIGBUS};
static struct sigaction displaced[COUNT_OF(faults)];
static sigjmp_buf recovery_point;
static _Atomic pid_t worker;

/* Another thread's signal goes where it would have. If that is the end of the process, or a handler
 * that runs once, the fault strikes again until the work is done. */
static void on_fault(int signal, siginfo_t *info, void *context) {
    const struct sigaction *next = &displaced[signal == SIGBUS];
    if (kernel_thread_id() == worker)
        siglongjmp(recovery_point, 1);
    if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN ||
        (unsigned)next->sa_flags & SA_RESETHAND)
        return;
    if (next->sa_flags & SA_SIGINFO)
        next->sa_sigaction(signal, info, context);
    else
        next->sa_handler(signal);
}

/* Our handler takes the displaced one's mask and flags: other threads may need their signal stacks.
 */
static void install(size_t fault) {
    struct sigaction ours;
    sigaction(faults[fault], NULL, &ours);
    if (ours.sa_sigaction != on_fault)
        displaced[fault] = ours;
    ours.sa_sigaction = on_fault;
    ours.sa_flags = (int)((unsigned)ours.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
    sigaction(faults[fault], &ours, NULL);
}

/* Another thread may have installed a handler meanwhile. */
static void uninstall(size_t fault) {
    struct sigaction current;
    if (sigaction(faults[fault], NULL, &current) == 0 && current.sa_sigaction == on_fault)
        sigaction(faults[fault], &displaced[fault], NULL);
}

bool call_guarded(void (*work)(void)) {
    static sigset_t unblocked;
    static sigset_t mask;
    worker = kernel_thread_id();
    sigemptyset(&unblocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        install(i);
        sigaddset(&unblocked, faults[i]);
    }
    pthread_sigmask(SIG_UNBLOCK, &unblocked, &mask);
    volatile bool is_done = false;
    if (sigsetjmp(recovery_point, 0) == 0) {
        work();
        is_done = true;
    }
    worker = 0;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        uninstall(i);
    return is_done;
}

const void *interrupted_address(const void *context) {
#if defined(__x86_64__)
    return (const void *)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#else
    return (const void *)((const ucontext_t *)context)->uc_mcontext.pc;
#endif
}
