#include "base/rescue.h"

#include "base/compiler.h"

#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <ucontext.h>
#include <unistd.h>

static const int faults[] = {SIGSEGV, SIGBUS};
static sigjmp_buf way_out;
static _Atomic pid_t worker;

/* Another thread's fault strikes again, until its own handler is back. */
static void bail_out(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info, (void)context;
    if (gettid() == worker)
        siglongjmp(way_out, 1);
}

bool run_rescued(void (*work)(void)) {
    static struct sigaction displaced[COUNT_OF(faults)];
    static sigset_t unblocked;
    static sigset_t mask;
    worker = gettid();
    sigemptyset(&unblocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        sigaction(faults[i], &(struct sigaction){.sa_sigaction = bail_out, .sa_flags = SA_SIGINFO},
                  &displaced[i]);
        sigaddset(&unblocked, faults[i]);
    }
    pthread_sigmask(SIG_UNBLOCK, &unblocked, &mask);
    volatile bool is_done = false;
    if (sigsetjmp(way_out, 0) == 0) {
        work();
        is_done = true;
    }
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &displaced[i], NULL);
    return is_done;
}

bool signal_stack_is_short(size_t bytes) {
    stack_t stack;
    return sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_ONSTACK &&
           (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack.ss_sp < bytes;
}

void run_on_spare_stack(void (*work)(void)) {
    static _Alignas(64) char spare[1 << 17];
    static ucontext_t there;
    static ucontext_t back;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = spare, .ss_size = sizeof spare};
    there.uc_link = &back;
    makecontext(&there, work, 0);
    swapcontext(&back, &there);
}

const void *interrupted_address(const void *context) {
#if defined(__x86_64__)
    return (const void *)((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return (const void *)((const ucontext_t *)context)->uc_mcontext.pc;
#else
    (void)context;
    return NULL;
#endif
}
