/* With a GPU runtime loaded, only the library may touch an operation's buffers. Here a protected
 * page stands for the GPU's memory, and opens to code that the library has called. */
#include "support/scenario.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// run: window=none

enum { LOADER = 0, ROUNDS = 300 };

static long *device;
static volatile sig_atomic_t touches;

static void protect(int rights) {
    CHECK(mprotect(device, (size_t)getpagesize(), rights) == 0);
}

static void admit_the_library(int number, siginfo_t *info, void *context) {
    (void)number, (void)info, (void)context;
    void *frames[64];
    bool is_library = false;
    for (int i = backtrace(frames, 64); i-- > 0;) {
        Dl_info place;
        is_library |= dladdr(frames[i], &place) &&
                      (strstr(place.dli_fname, "/libmpi") || strstr(place.dli_fname, "/mca_"));
    }
    CHECK(is_library);
    touches++;
    protect(PROT_READ | PROT_WRITE);
}

static void load_runtime(void) {
    void *frame = NULL;
    backtrace(&frame, 1); /* which loads the unwinder */
    CHECK(dlopen("$ORIGIN/gpu/libcuda.so", RTLD_NOW) != NULL);
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = admit_the_library, .sa_flags = SA_SIGINFO}, NULL);
    device = mmap(NULL, (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                  -1, 0);
}

/* The loader's buffer is on its GPU, once it has one. */
static long *buffer_with(long value) {
    static long host[2];
    long *buffer = device ? device : host;
    buffer[0] = value;
    touches = 0;
    if (device)
        protect(PROT_NONE);
    return buffer;
}

/* From one site, so that the calls after the first take the fast path. */
__attribute__((noinline)) static void put(long value, int target) {
    MPI_Put(buffer_with(value), 1, MPI_LONG, target, rank, 1, MPI_LONG, win); // site: put
}

static void load_before_creation(const char *kind) {
    if (rank == LOADER)
        load_runtime();
    open_window(kind);
    MPI_Win_fence(0, win);
    put(5, peer);
    MPI_Win_fence(0, win);
    CHECK(cells[peer] == 5 && (rank != LOADER || touches > 0));
}

SCENARIO(loaded_on_one_rank_before_creation) {
    // expect: note window-not-served at=shared_window message="a GPU runtime is loaded"
    load_before_creation("shared");
}

SCENARIO(loaded_on_one_rank_before_allocation) {
    // expect: note window-not-served at=allocated_window message="a GPU runtime is loaded"
    load_before_creation("allocate");
}

static void check_arrival(long value) {
    CHECK(cells[(rank + ranks - 1) % ranks] == value && (rank != LOADER || touches > 0));
    MPI_Barrier(MPI_COMM_WORLD);
}

static void put_in_each_kind_of_epoch(void) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    put(4, peer);
    MPI_Win_unlock(peer, win);
    settled(0);
    check_arrival(4);

    MPI_Win_post(everyone(), 0, win);
    MPI_Win_start(everyone(), 0, win);
    put(5, peer);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    check_arrival(5);

    MPI_Win_fence(0, win);
    put(6, peer);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    check_arrival(6);
}

SCENARIO(loaded_inside_an_epoch) {
    // run: window=shared ranks=2
    // run: window=allocate ranks=2
    // run: window=shared ranks=2 checks=races
    // run: window=shared ranks=4 hosts=2
    // expect: note shared-not-shareable repaired at=shared_window across-hosts
    // expect: note window-not-served at=put ranks=0 count=1 message="a GPU runtime is loaded"
    MPI_Win_lock_all(0, win);
    for (long value = 1; value <= 3; value++) {
        if (value == 3 && rank == LOADER)
            load_runtime();
        put(value, peer);
        MPI_Win_flush(peer, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(win);
    check_arrival(3);
    MPI_Win_unlock_all(win);
    put_in_each_kind_of_epoch();
}

/* One rank's updates go through the library, and the others' still go directly. */
SCENARIO(accumulates_stay_atomic) {
    // run: window=shared ranks=3
    // run: window=allocate ranks=3
    if (rank == LOADER)
        load_runtime();
    MPI_Win_lock_all(0, win);
    long own_updates = 0;
    for (long loaders_updates = 0; loaders_updates < ROUNDS; own_updates++) {
        long *buffer = buffer_with(1);
        // expect: note window-not-served ranks=0
        MPI_Fetch_and_op(buffer, &buffer[1], MPI_LONG, 1, 0, MPI_SUM, win);
        MPI_Fetch_and_op(&(long){rank == LOADER}, &loaders_updates, MPI_LONG, 1, 1, MPI_SUM, win);
        MPI_Win_flush(1, win);
    }
    MPI_Win_unlock_all(win);
    MPI_Allreduce(MPI_IN_PLACE, &own_updates, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK(settled(0) == (rank == 1 ? own_updates : 0));
}
