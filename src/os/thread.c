#include "os/thread.h"

#include <signal.h>
#include <unistd.h>

uint32_t learn_thread_id(void) {
    known_thread_id = (uint32_t)gettid();
    return known_thread_id;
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
