#include "os/thread.h"

#include "os/thread_id.h"
#include "util/arithmetic.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

uint32_t learn_thread_id(void) {
    known_thread_id = (uint32_t)kernel_thread_id();
    return known_thread_id;
}

void learn_stack_bounds(void) {
    enum { DEEPEST = 1 << 28 }; /* The main thread's may have no limit. */
    int saved_errno = errno;
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    uintptr_t high = size ? (uintptr_t)low + size : 1;
    known_stack_bounds = (struct stack_bounds){high - smaller(size, DEEPEST), high};
    errno = saved_errno;
}

bool start_own_thread(pthread_t *thread, void *(*work)(void *)) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(thread, NULL, work, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (has_started)
        pthread_setname_np(*thread, "rmaguard");
    return has_started;
}
