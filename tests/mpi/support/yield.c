/* MPICH polls UCX without ever yielding, so with more ranks than cores each message costs a time
 * slice. Linked into a program, this takes the place of UCX's function and yields when idle. */
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker);

static unsigned (*progress)(void *worker);

__attribute__((constructor)) static void find_progress(void) {
    *(void **)&progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
}

__attribute__((visibility("default"))) unsigned ucp_worker_progress(void *worker) {
    if (!progress) /* A library's constructor may start MPI before ours has run. */
        find_progress();
    unsigned events = progress(worker);
    if (events == 0)
        sched_yield();
    return events;
}
