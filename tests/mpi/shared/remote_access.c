/* A load or store through the pointer for a rank on another host is reported, and the program's
 * own handler then gets the signal, as it gets every other fault. */
#include "support/scenario.h"

#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

// run: window=none hosts=2
// expect: note shared-not-shareable repaired at=shared_window

static sigjmp_buf recovery;
static void *volatile fault_address;
static volatile bool was_on_alternate_stack;

static void recover(int number, siginfo_t *info, void *context) {
    stack_t stack;
    (void)number, (void)context;
    sigaltstack(NULL, &stack);
    was_on_alternate_stack = stack.ss_flags & SS_ONSTACK;
    fault_address = info->si_addr;
    siglongjmp(recovery, 1);
}

static void install_handler(int flags) {
    const struct sigaction action = {.sa_sigaction = recover, .sa_flags = SA_SIGINFO | flags};
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
}

static long *query_peer(void) {
    MPI_Aint size = -1;
    int unit = 0;
    long *base = NULL;
    MPI_Win_shared_query(win, peer, &size, &unit, &base); // site: query
    CHECK(size == 0);
    return base;
}

static void load(long *address) {
    (void)*(volatile long *)address; // site: load
}

static void store(long *address) {
    *(volatile long *)address = 1; // site: store
}

static void copy(long *address) {
    static volatile size_t size = sizeof(long); /* or the compiler would not call the C library */
    memcpy(address, &one, size);                // site: copy
    CHECK(size == 0);
}

static void must_reach_the_handler(void (*access)(long *), long *address) {
    fault_address = NULL;
    if (sigsetjmp(recovery, 1) == 0)
        access(address);
    CHECK(fault_address == address);
}

static void fault_on_own_page(void) {
    long *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    must_reach_the_handler(store, page);
}

SCENARIO(load_store_and_copy) {
    // expect: error shared-remote-access at=load also=query ranks=0,1
    // expect: error shared-remote-access at=store also=query ranks=0,1
    // expect: error shared-remote-access at=copy also=query ranks=0,1
    install_handler(0);
    open_window("shared");
    long *remote = query_peer();
    must_reach_the_handler(load, remote);
    fault_on_own_page();
    must_reach_the_handler(store, remote + CELLS - 1);
    must_reach_the_handler(copy, remote + 1);
}

UNSTARTED_SCENARIO(handler_from_before_mpi) {
    // expect: error shared-remote-access at=load
    install_handler(0);
    MPI_Init(NULL, NULL);
    open_window("shared");
    long *remote = query_peer();
    fault_on_own_page();
    must_reach_the_handler(load, remote);
}

/* The finding counts once for each rank and kind of epoch. */
SCENARIO(handler_from_after_the_query) {
    // expect: error shared-remote-access at=load count=6
    open_window("shared");
    long *remote = query_peer();
    for (int epoch = 0; epoch < 3; epoch++) {
        install_handler(0);
        if (epoch == 0) {
            MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
        } else if (epoch == 1) {
            MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
            MPI_Win_unlock(rank, win);
        } else {
            MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
            MPI_Win_complete(win);
        }
        fault_on_own_page();
        must_reach_the_handler(load, remote);
    }
}

SCENARIO(handler_on_an_alternate_stack) {
    // expect: error shared-remote-access at=store
    static char memory[1 << 15];
    CHECK(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, NULL) == 0);
    install_handler(SA_ONSTACK);
    open_window("shared");
    long *remote = query_peer();
    fault_on_own_page();
    CHECK(was_on_alternate_stack);
    must_reach_the_handler(store, remote);
    CHECK(was_on_alternate_stack);
}

SCENARIO(halts) {
    // run: window=shared hosts=2 halt
    // expect: error shared-remote-access at=store also=query
    store(query_peer());
}
