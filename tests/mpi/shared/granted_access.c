/* The library's lock, start and fence may return early. No direct copy may land before its time. */
#include "support/scenario.h"

#include <unistd.h>

// run: window=shared ranks=4 hosts=2
// run: window=shared ranks=4
// run: window=allocate ranks=4
// expect: note shared-not-shareable repaired at=shared_window across-hosts

/* On two hosts the first two share one. */
enum { TARGET = 0, ORIGIN = 1, FAR = 2 };
enum { WRITTEN, READ }; /* cells, by what the origin does */
enum { READY = 7, SLOW_MS = 40 };

/* Lets the library work meanwhile, so that nothing but the epoch holds the origin back. */
static void be_slow(void) {
    for (int i = 0; i < SLOW_MS; i++) {
        int pending = 0;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &pending, MPI_STATUS_IGNORE);
        usleep(1000);
    }
}

static void put_and_get(long *got) {
    MPI_Put(&one, 1, MPI_LONG, TARGET, WRITTEN, 1, MPI_LONG, win);
    MPI_Get(got, 1, MPI_LONG, TARGET, READ, 1, MPI_LONG, win);
}

static void hold_lock(int type) {
    const long ready = READY;
    long written = -1;
    MPI_Win_lock(type, TARGET, 0, win);
    MPI_Put(&ready, 1, MPI_LONG, TARGET, READ + 1, 1, MPI_LONG, win);
    MPI_Win_flush(TARGET, win);
    MPI_Barrier(MPI_COMM_WORLD);
    be_slow();
    MPI_Get(&written, 1, MPI_LONG, TARGET, WRITTEN, 1, MPI_LONG, win);
    MPI_Put(&ready, 1, MPI_LONG, TARGET, READ, 1, MPI_LONG, win);
    MPI_Win_unlock(TARGET, win);
    CHECK(written == 0);
}

enum lock_kind { EXCLUSIVE, SHARED, ALL };

static void lock_behind(int holder, int held, enum lock_kind wanted) {
    clear_cells();
    if (rank == holder)
        hold_lock(held);
    else
        MPI_Barrier(MPI_COMM_WORLD);
    if (rank == ORIGIN) {
        long got = 0;
        if (wanted == ALL)
            MPI_Win_lock_all(0, win);
        else
            MPI_Win_lock(wanted == SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, TARGET, 0, win);
        put_and_get(&got);
        (void)(wanted == ALL ? MPI_Win_unlock_all(win) : MPI_Win_unlock(TARGET, win));
        CHECK(got == READY);
    }
    CHECK(settled(WRITTEN) == (rank == TARGET));
}

static void get_ready_slowly(void) {
    be_slow();
    CHECK(cells[WRITTEN] == 0);
    cells[READ] = READY;
}

static void start_before_the_post(void) {
    long got = 0;
    clear_cells();
    if (rank == TARGET) {
        get_ready_slowly();
        MPI_Win_post(group_of(ORIGIN), 0, win);
        MPI_Win_wait(win);
        CHECK(cells[WRITTEN] == 1);
    } else if (rank == ORIGIN) {
        MPI_Win_start(group_of(TARGET), 0, win);
        put_and_get(&got);
        MPI_Win_complete(win);
        CHECK(got == READY);
    }
}

static void fence_before_the_target(int assertion) {
    long got = 0;
    clear_cells();
    if (rank == TARGET)
        get_ready_slowly();
    MPI_Win_fence(assertion, win);
    if (rank == ORIGIN)
        put_and_get(&got);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(got == (rank == ORIGIN ? READY : 0) && cells[WRITTEN] == (rank == TARGET));
}

/* The last epoch's put from afar must be in before the next epoch's direct get. */
static void fence_behind_a_slow_origin(void) {
    const long ready = READY;
    long got = 0;
    clear_cells();
    MPI_Win_fence(0, win);
    if (rank == FAR) {
        be_slow();
        MPI_Put(&ready, 1, MPI_LONG, TARGET, READ, 1, MPI_LONG, win);
    }
    MPI_Win_fence(0, win);
    if (rank == ORIGIN)
        put_and_get(&got);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(got == (rank == ORIGIN ? READY : 0));
}

SCENARIO(under_each_epoch) {
    for (int holder = TARGET; holder <= FAR; holder += FAR - TARGET) {
        for (enum lock_kind wanted = EXCLUSIVE; wanted <= ALL; wanted++)
            lock_behind(holder, MPI_LOCK_EXCLUSIVE, wanted);
        lock_behind(holder, MPI_LOCK_SHARED, EXCLUSIVE);
    }
    start_before_the_post();
    fence_before_the_target(0);
    fence_before_the_target(MPI_MODE_NOPRECEDE);
    fence_behind_a_slow_origin();
}
