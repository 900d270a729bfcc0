/* What two threads may not do at once even under MPI_THREAD_MULTIPLE. Rank 1 holds back, so that
 * the first thread of rank 0 stays in its call. */
#include "lifetime/common/levels.h"
#include "lifetime/common/requests.h"

static void (*first)(void), (*second)(void);

static void call_in_order(int thread) {
    if (thread == 0) {
        first();
    } else {
        linger();
        second();
        SEND(1);
    }
}

/* Rank 1 returns once the second call has. */
static void overlap(void (*earlier)(void), void (*later)(void)) {
    first = earlier;
    second = later;
    if (rank == 0)
        run_threads(2, call_in_order);
    else
        RECEIVE(0);
}

static void fence(void) {
    MPI_Win_fence(0, win); // site: fence
}

static void fence_too(void) {
    MPI_Win_fence(0, win); // site: second_fence
}

static void free_window(void) {
    MPI_Win_free(&win); // site: free
}

THREADED_SCENARIO(two_fences) {
    // run: halt
    // run: halt window=shared
    // expect: error thread-collective at=second_fence also=fence threads ranks=0
    overlap(fence, fence_too);
}

THREADED_SCENARIO(free_beside_a_fence) {
    // run: halt
    // expect: error thread-collective at=free also=fence threads ranks=0
    overlap(fence, free_window);
}

static MPI_Win own_window;

static void fence_elsewhere_and_ask(void) {
    void *base = NULL;
    int found = 0;
    MPI_Win_fence(0, own_window);
    MPI_Win_get_attr(win, MPI_WIN_BASE, &base, &found);
    CHECK(found && base == cells);
}

THREADED_SCENARIO(fences_on_two_windows) {
    // run: window=allocate
    // run: window=shared
    void *base = NULL;
    MPI_Win_allocate(8, 8, MPI_INFO_NULL, MPI_COMM_SELF, &base, &own_window);
    overlap(fence, fence_elsewhere_and_ask);
    if (rank == 1)
        fence();
    MPI_Win_free(&own_window);
}

static void fence_in_turn(int thread) {
    for (int round = 0; round < 20; round++) {
        if (round % 2 == thread) {
            ADD(peer);
            fence();
        }
        meet();
    }
}

THREADED_SCENARIO(fences_in_turn) {
    fence();
    run_threads(2, fence_in_turn);
    CHECK(cells[0] == 20);
}

/* An operation may be complete at once, so a receive keeps the first thread waiting. */
static MPI_Request pair[2], other;

static void wait_for_the_pair(void) {
    MPI_Status statuses[2];
    MPI_Waitall(2, pair, statuses); // site: first_wait
}

static void wait_for_the_same(void) {
    WAIT_FOR(&pair[1]); // site: second_wait
}

static void wait_for_another(void) {
    WAIT_FOR(&other);
}

static void overlap_waits(void (*later)(void)) {
    long message = 0, results[2];
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        MPI_Irecv(&message, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD, &pair[0]);
        RGET(&results[0], &pair[1]);
        RGET(&results[1], &other);
    }
    overlap(wait_for_the_pair, later);
    if (rank == 1)
        SEND(0);
    MPI_Win_unlock_all(win);
    CHECK(message == (rank == 0));
}

THREADED_SCENARIO(two_waits_for_one_request) {
    // run: halt
    // run: halt window=create
    // run: halt window=shared
    // expect: error thread-request at=second_wait also=first_wait threads ranks=0
    overlap_waits(wait_for_the_same);
}

/* A library may give both the same handle. */
THREADED_SCENARIO(waits_for_two_requests) {
    // run: window=allocate
    // run: window=create
    // run: window=shared
    overlap_waits(wait_for_another);
}
