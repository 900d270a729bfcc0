#include "base/safe_read.h"

#include "base/compiler.h"
#include "base/fault_handler.h"

#include <setjmp.h>
#include <stddef.h>
#include <ucontext.h>

static FAST_THREAD_LOCAL sigjmp_buf *volatile way_out;

/* A protected page is left to the program's handler, which may admit it. */
static void on_fault(const struct fault *fault) {
    if (!way_out || fault->info->si_code <= 0 ||
        (fault->signal == SIGSEGV && fault->info->si_code == SEGV_ACCERR && !fault->is_fatal))
        return;
    pthread_sigmask(SIG_SETMASK, &((const ucontext_t *)fault->context)->uc_sigmask, NULL);
    siglongjmp(*way_out, 1);
}

void safe_read_start(void) {
    fault_handler_install(FOR_SAFE_READS, on_fault);
}

bool safe_read(void (*work)(void *context), void *context) {
    sigjmp_buf here;
    if (sigsetjmp(here, 0) != 0) {
        way_out = NULL;
        return false;
    }
    way_out = &here;
    work(context);
    way_out = NULL;
    return true;
}
