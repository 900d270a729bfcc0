/* MPICH polls without ever yielding, so with more ranks than cores each message costs a time slice.
 * Linked into a program, this takes the place of the function that polls, and yields when idle. */
#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>

#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 30400000
#include <poll.h>
#include <stdlib.h>

enum { SKIPPED_POLLS = 128 };

/* Until it has a connection, MPICH 3 polls its sockets once in millions of turns. The variable is
 * not exported, so the runner gives its offset. */
__attribute__((constructor)) static void poll_often(void) {
    const char *offset = getenv("SKIPPED_POLLS_AT");
    Dl_info library;
    if (offset && *offset && dladdr(dlsym(RTLD_NEXT, "PMPI_Wtick"), &library))
        *(int *)((char *)library.dli_fbase + strtol(offset, NULL, 16)) = SKIPPED_POLLS;
}

__attribute__((visibility("default"))) int poll(struct pollfd *fds, nfds_t count, int timeout) {
    const struct timespec limit = {timeout / 1000, timeout % 1000 * 1000000L};
    int events = ppoll(fds, count, timeout < 0 ? NULL : &limit, NULL);
    if (events == 0 && timeout == 0)
        sched_yield();
    return events;
}
#endif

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
