#include "os/safe_read.h"

#include "os/fault_handler.h"
#include "os/read_memory.h"

#include <setjmp.h>
#include <ucontext.h>

PRELOADED_THREAD_LOCAL(sigjmp_buf *volatile, safe_read_exit);

/* A protected page is left to the program's handler, which may admit it. */
static void on_fault(const struct fault *fault) {
    if (!safe_read_exit || fault->info->si_code <= 0 ||
        (fault->signal == SIGSEGV && fault->info->si_code == SEGV_ACCERR && !fault->is_fatal))
        return;
    pthread_sigmask(SIG_SETMASK, &((const ucontext_t *)fault->context)->uc_sigmask, NULL);
    siglongjmp(*safe_read_exit, 1);
}

void safe_read_start(void) {
    fault_handler_install(FOR_SAFE_READS, on_fault);
}

bool safe_read_may_try(uintptr_t first, size_t bytes) {
    return LIKELY(!fault_handlers_are_forbidden) || memory_is_readable(first, bytes);
}

bool safe_read(void (*work)(void *context), void *context) {
    sigjmp_buf here;
    if (sigsetjmp(here, 0) != 0) {
        safe_read_exit = NULL;
        return false;
    }
    safe_read_exit = &here;
    work(context);
    safe_read_exit = NULL;
    return true;
}
