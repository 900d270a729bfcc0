#include "os/thread.h"

#include "os/thread_id.h"
#include "util/arithmetic.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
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

/* A thread gives a stack of glibc's back with madvise as it ends. UCX hooks that call, and crashes
 * there under ThreadSanitizer, which is done with the thread by then. */
static bool map_stack(struct own_thread *thread, pthread_attr_t *attributes) {
    pthread_attr_getstacksize(attributes, &thread->stack_size);
    enum { HEADROOM = 256 << 10 }; /* The program's thread-local variables may fill the default. */
    const size_t guard = (size_t)getpagesize();
    thread->stack_size += guard + HEADROOM;
    thread->stack = mmap(NULL, thread->stack_size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (thread->stack == MAP_FAILED)
        return false;
    mprotect(thread->stack, guard, PROT_NONE);
    pthread_attr_setstack(attributes, thread->stack, thread->stack_size);
    return true;
}

bool start_own_thread(struct own_thread *thread, void *(*work)(void *)) {
    pthread_attr_t attributes;
    sigset_t all;
    sigset_t before;
    pthread_attr_init(&attributes);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool has_started =
        map_stack(thread, &attributes) && pthread_create(&thread->id, &attributes, work, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (has_started)
        pthread_setname_np(thread->id, "rmaguard");
    else if (thread->stack != MAP_FAILED)
        munmap(thread->stack, thread->stack_size);
    return has_started;
}

void join_own_thread(const struct own_thread *thread) {
    pthread_join(thread->id, NULL);
    munmap(thread->stack, thread->stack_size);
}
