/* Rank 1 gets a signal, in the way that the scenario names. */
#include "support/scenario.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 1 << 16, HANDLERS_STATUS = 42 };

static long *volatile nowhere = (long *)16;

static void store_nowhere(void) {
    if (rank == 1)
        *nowhere = 1; // site: store
    MPI_Barrier(MPI_COMM_WORLD);
}

static void fault_in_library(void) {
    int position = 0;
    char packed[sizeof *nowhere];
    if (rank == 1)
        MPI_Pack(nowhere, 1, MPI_LONG, packed, sizeof packed, &position, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void catch_faults(void (*handler)(int), int flags) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

SCENARIO(in_the_program) {
    MPI_Win_set_name(win, "halo");
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win); // site: lock
    PUT(peer);                                   // site: put
    MPI_Win_flush(peer, win);
    store_nowhere();
}

SCENARIO(in_the_library) {
    MPI_Win_post(group_of(peer), 0, win);
    fault_in_library();
}

SCENARIO(in_the_library_after_a_warning) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_sync(win);
    fault_in_library();
}

SCENARIO(on_every_rank) {
    rank = 1;
    MPI_Barrier(MPI_COMM_WORLD);
    store_nowhere();
}

SCENARIO(aborts) {
    if (rank == 1)
        abort();
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The process's next allocation would crash too. */
SCENARIO(with_a_corrupt_heap) {
    size_t *volatile block = malloc(PAGE);
    volatile size_t *words = block;
    for (ptrdiff_t i = -2; rank == 1 && i < PAGE / (ptrdiff_t)sizeof *words + 2; i++)
        words[i] = (size_t)-16 | 1;
    free(block);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void leave(int signal) {
    (void)signal;
    _exit(HANDLERS_STATUS);
}

static int descend(volatile char *above) { /* NOLINT(misc-no-recursion) */
    volatile char frame[512] = {*above};
    return nowhere ? descend(frame) + frame[1] : 0;
}

/* The handler comes after MPI_Init, and has little stack. */
SCENARIO(overflows_into_its_own_handler) {
    size_t size = 2 * (size_t)sysconf(_SC_MINSIGSTKSZ) + 1024;
    char *guarded = mmap(NULL, 2 * (size_t)PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guarded + PAGE, PAGE, PROT_READ | PROT_WRITE);
    sigaltstack(&(stack_t){.ss_sp = guarded + PAGE, .ss_size = size}, NULL);
    catch_faults(leave, SA_ONSTACK);
    open_window("allocate");
    if (rank == 1)
        descend(&(volatile char){0});
    MPI_Barrier(MPI_COMM_WORLD);
}

static char *protected_page;

static void admit(int signal) {
    (void)signal;
    mprotect(protected_page, PAGE, PROT_READ | PROT_WRITE);
}

static void touch_protected_page(void (*handler)(int)) {
    catch_faults(handler, 0);
    open_window("allocate");
    protected_page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (rank == 1)
        *(volatile char *)protected_page = 1;
    MPI_Barrier(MPI_COMM_WORLD);
}

SCENARIO(faults_on_purpose) {
    touch_protected_page(admit);
}

static void give_up(int number) {
    signal(number, SIG_DFL);
}

SCENARIO(has_a_handler_that_gives_up) {
    touch_protected_page(give_up);
}

static sigjmp_buf way_back;

static void jump_back(int signal) {
    (void)signal;
    siglongjmp(way_back, 1);
}

SCENARIO(recovers) {
    catch_faults(jump_back, 0);
    open_window("allocate");
    for (volatile int i = 0; i < 3; i++)
        if (sigsetjmp(way_back, 1) == 0)
            *nowhere = 1;
}

static volatile sig_atomic_t signals_counted;
static void (*earlier_handler)(int);

static void count_signal(int signal) {
    (void)signal;
    signals_counted++;
}

/* The zeros stand for whatever a call with one argument leaves in the next registers. */
static void pass_on(int signal) {
    ((void (*)(int, long, long))(void (*)(void))earlier_handler)(signal, 0, 0);
}

SCENARIO(chains_to_what_signal_returned) {
    signal(SIGFPE, count_signal);
    open_window("allocate");
    earlier_handler = signal(SIGFPE, pass_on);
    raise(SIGFPE);
    signal(SIGFPE, earlier_handler);
    raise(SIGFPE);
    CHECK(signals_counted == 2);
}

SCENARIO(posts_and_ends_well) {
    for (int i = 0; i < 2; i++) {
        MPI_Win_post(group_of(i ? peer : rank), 0, win);
        MPI_Win_start(group_of(i ? peer : rank), 0, win);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    }
}

SCENARIO(in_a_freed_window) {
    MPI_Win_free(&win); // site: free
    nowhere = cells;
    store_nowhere();
}

SCENARIO(past_a_live_window) {
    char *pages = mmap(NULL, 2L * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Win_create(pages, PAGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win); // site: create
    CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
    nowhere = (long *)(void *)(pages + PAGE) + 2;
    store_nowhere();
}

SCENARIO(swaps_8_bytes) {
    long before = 0;
    MPI_Win_lock_all(0, win);
    MPI_Compare_and_swap(&one, &(long){0}, &before, MPI_LONG, 0, 0, win);
    MPI_Win_unlock_all(win);
}
