/* While rank 0 polls or waits on our window, the library must go on serving other ranks. Rank 0 is
 * released only after a transfer that needs its help, so starving the library is a hang. */
#include "support/scenario.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// As programs do, it polls with gets for a flag that is put.
// run: window=shared racy
// run: window=allocate racy
// run: window=shared ranks=4 hosts=2 racy
// expect: note shared-not-shareable repaired at=shared_window across-hosts

enum { WAITER = 0, MESSAGE = 1 << 20, SETTLE_US = 10000 };
#define RELEASER (ranks - 1)

static MPI_Win librarys_window;
static char *message;

/* Strided, since a receiver on the same host may fetch a contiguous message unaided. */
static MPI_Request start_large_send(void) {
    MPI_Datatype strided;
    MPI_Request request;
    MPI_Type_vector(MESSAGE / 128, 64, 128, MPI_CHAR, &strided);
    MPI_Type_commit(&strided);
    memset(message, 'm', MESSAGE);
    MPI_Isend(message, 1, strided, RELEASER, 0, MPI_COMM_WORLD, &request);
    MPI_Type_free(&strided);
    return request;
}

static void need_the_waiter(void) {
    usleep(SETTLE_US);
    memset(message, 0, MESSAGE);
    MPI_Recv(message, MESSAGE / 2, MPI_CHAR, WAITER, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(message[MESSAGE / 2 - 1] == 'm');
    MPI_Win_lock(MPI_LOCK_SHARED, WAITER, 0, librarys_window);
    MPI_Accumulate(&one, 1, MPI_LONG, WAITER, 0, 1, MPI_LONG, MPI_SUM, librarys_window);
    MPI_Win_unlock(WAITER, librarys_window);
}

/* Other ranks than these two call `bystand`, if there is one. */
static void play(void (*wait)(void), void (*release)(void), void (*bystand)(void)) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == WAITER) {
        MPI_Request send = start_large_send();
        wait();
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    } else if (rank == RELEASER) {
        need_the_waiter();
        release();
    } else if (bystand) {
        bystand();
    }
    clear_cells();
}

static void raise_flag(void) {
    MPI_Win_lock(MPI_LOCK_SHARED, WAITER, 0, win);
    MPI_Put(&one, 1, MPI_LONG, WAITER, 0, 1, MPI_LONG, win);
    MPI_Win_unlock(WAITER, win);
}

static enum { GET_FLUSH, GET_FLUSH_LOCAL, GET_FLUSH_ALL, RGET_WAIT, FETCH_FLUSH, SYNC, POLLS } poll;

static long look_at_flag(void) {
    long flag = 0;
    MPI_Request request;
    if (poll == SYNC) {
        MPI_Win_sync(win);
        return *(volatile long *)cells;
    }
    if (poll == RGET_WAIT) {
        MPI_Rget(&flag, 1, MPI_LONG, WAITER, 0, 1, MPI_LONG, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return flag;
    }
    if (poll == FETCH_FLUSH)
        MPI_Fetch_and_op(NULL, &flag, MPI_LONG, WAITER, 0, MPI_NO_OP, win);
    else
        MPI_Get(&flag, 1, MPI_LONG, WAITER, 0, 1, MPI_LONG, win);
    if (poll == GET_FLUSH_LOCAL)
        MPI_Win_flush_local(WAITER, win);
    else if (poll == GET_FLUSH_ALL)
        MPI_Win_flush_all(win);
    else
        MPI_Win_flush(WAITER, win);
    return flag;
}

static void poll_in_one_epoch(void) {
    MPI_Win_lock_all(0, win);
    while (!look_at_flag())
        continue;
    MPI_Win_unlock_all(win);
}

static void poll_by_locking(void) {
    for (long flag = 0; !flag;) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, WAITER, 0, win);
        MPI_Get(&flag, 1, MPI_LONG, WAITER, 0, 1, MPI_LONG, win);
        MPI_Win_unlock(WAITER, win);
    }
}

static void fence(void) {
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static int partner(void) {
    return rank == WAITER ? RELEASER : WAITER;
}

static void access_partner(void) {
    MPI_Win_start(group_of(partner()), 0, win);
    PUT(partner());
    MPI_Win_complete(win);
}

static void expose_and_wait(void) {
    MPI_Win_post(group_of(partner()), 0, win);
    MPI_Win_wait(win);
    CHECK(cells[partner()] == 1);
}

static void expose_and_test(void) {
    MPI_Win_post(group_of(partner()), 0, win);
    for (int over = 0; !over;)
        MPI_Win_test(win, &over);
    CHECK(cells[partner()] == 1);
}

static void unlock_waiter(void) {
    MPI_Win_unlock(WAITER, win);
}

static void play_behind_a_lock(void) {
    if (rank == RELEASER) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, WAITER, 0, win);
        ADD(WAITER);
        MPI_Win_flush(WAITER, win);
    }
    play(poll_by_locking, unlock_waiter, NULL);
}

SCENARIO(in_every_poll_and_wait) {
    static _Alignas(16) long counter[2];
    message = malloc(MESSAGE);
    CHECK(message != NULL);
    MPI_Win_create(counter, sizeof counter, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &librarys_window);
    for (poll = GET_FLUSH; poll < POLLS; poll++)
        play(poll_in_one_epoch, raise_flag, NULL);
    play(poll_by_locking, raise_flag, NULL);
    play(fence, fence, fence);
    play(access_partner, expose_and_wait, NULL);
    play(expose_and_wait, access_partner, NULL);
    play(expose_and_test, access_partner, NULL);
    play_behind_a_lock();
    MPI_Win_free(&librarys_window);
    CHECK(counter[0] == (rank == WAITER ? POLLS + 6 : 0));
    free(message);
}
