#include "fixups/window/trap.h"

#include "os/fault_handler.h"
#include "os/own_stack.h"
#include "util/arithmetic.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Addresses only, but a thousand windows must not use them all up. */
#define MOST_ADDRESSES ((size_t)32 << 30)

/* One range of equal length for each rank. The signal handler walks the list without a lock, so
 * entries are reused, never freed. */
struct trap {
    _Atomic(char *) base; /* NULL while unused */
    _Atomic size_t length;
    size_t stride;
    struct callsite *queries;
    struct window *window;
    struct trap *next;
};

static _Atomic(struct trap *) traps;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

struct trapped_access {
    const struct trap *trap;
    size_t offset;
    void *context;
    uint32_t thread;
};

static void report(void *argument) {
    const struct trapped_access *trapped = argument;
    const struct trap *trap = trapped->trap;
    struct window *window = trap->window;
    const struct shared_window *shared = window->shared;
    int target = (int)(trapped->offset / trap->stride);
    struct callsite place = {.address = callsite_of_signal(trapped->context),
                             .thread = trapped->thread};
    report_finding(
        WINDOW_FINDING(window, RULE_SHARED_REMOTE_ACCESS, place, .is_access = true,
                       .related = {{"query", "pointer given", trap->queries[target]}}),
        "rank %d on host %s loads or stores byte %zu of the segment of rank %d on host %s, "
        "with which it shares no memory",
        window->rank, shared->host_names[shared->segments[shared->rank].host].text,
        trapped->offset % trap->stride, target,
        shared->host_names[shared->segments[target].host].text);
}

/* A report allocates and takes the loader's lock. That is safe here, though not in handlers at
 * large: the fault came from the program's use of this pointer, which no code holding those locks
 * ever sees. */
static void on_fault(const struct fault *signal) {
    uintptr_t address = (uintptr_t)signal->info->si_addr;
    for (const struct trap *trap = traps; trap && signal->info->si_code > 0; trap = trap->next) {
        const char *base = trap->base;
        struct trapped_access trapped = {trap, address - (uintptr_t)base, signal->context,
                                         thread_id()};
        if (base && trapped.offset < trap->length)
            run_on_own_stack(report, &trapped);
    }
}

void trap_install_handler(void) {
    fault_handler_install(FOR_TRAPS, on_fault);
}

static struct trap *unused_trap(void) {
    struct trap *trap = traps;
    while (trap && trap->base)
        trap = trap->next;
    if (!trap && (trap = calloc(1, sizeof *trap))) {
        trap->next = traps;
        traps = trap;
    }
    return trap;
}

enum { SHARE_OF_LIMIT = 1024 };

static struct trap *make_trap(struct window *window) {
    const struct shared_window *shared = window->shared;
    size_t ranks = (size_t)shared->size;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t largest = 0;
    for (size_t rank = 0; rank < ranks; rank++)
        largest = larger(largest, (size_t)shared->segments[rank].size);
    struct trap *trap = unused_trap();
    struct callsite *queries = calloc(ranks, sizeof *queries);
    /* Less will do under a limit on address space: most accesses are near the start. */
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    const size_t most = smaller(MOST_ADDRESSES, limit.rlim_cur / SHARE_OF_LIMIT);
    for (size_t wanted = smaller(largest, most / ranks) + 1; trap && queries && wanted;
         wanted /= 2) {
        size_t stride = round_up(wanted, page);
        char *base = mmap(NULL, stride * ranks, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (base == MAP_FAILED)
            continue;
        trap->stride = stride;
        trap->queries = queries;
        trap->window = window;
        trap->length = stride * ranks;
        trap->base = base;
        return trap;
    }
    free(queries);
    return NULL;
}

void *trap_pointer(struct window *window, int target, struct callsite query) {
    struct shared_window *shared = window->shared;
    pthread_mutex_lock(&mutex);
    if (!shared->trap)
        shared->trap = make_trap(window);
    struct trap *trap = shared->trap;
    if (trap)
        trap->queries[target] = query;
    pthread_mutex_unlock(&mutex);
    trap_rearm(trap);
    return trap ? trap->base + (size_t)target * trap->stride : NULL;
}

void trap_destroy(struct trap *trap) {
    if (!trap)
        return;
    pthread_mutex_lock(&mutex);
    munmap(atomic_exchange(&trap->base, NULL), trap->length);
    free(trap->queries);
    pthread_mutex_unlock(&mutex);
}
