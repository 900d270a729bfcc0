/* A rank's own accesses to its window, beside other ranks' operations. */
// run: checks=memory window=create
// run: checks=memory hosts=2 mpi=mpich
#include "memory/common/accesses.h"

#include <signal.h>
#include <stdlib.h>

static void between_fences(void) {
    long got = 0;
    MPI_Win_fence(0, win);
    PUT_FROM(one, 1);   // site: fence_put
    GET_INTO(got, 2);   // site: fence_get
    LOAD(cells[1]);     // expect: error race-local with=fence_put message="bytes 8..15"
    STORE(cells[2], 0); // expect: error race-local with=fence_get
    LOAD(cells[2]);
    STORE(cells[0], 1);
    STORE(cells[3], 1);
    MPI_Win_fence(0, win);
    LOAD(cells[1]);
    STORE(cells[2], 0);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void while_posted(void) {
    STORE(cells[4], 0);
    MPI_Win_post(group_of(peer), 0, win);
    MPI_Win_start(group_of(peer), 0, win);
    PUT_FROM(one, 4);
    PUT_FROM(one, 5); // site: posted_put
    MPI_Win_complete(win);
    MPI_Barrier(WORLD);
    LOAD(cells[5]); // expect: error race-local with=posted_put hint="MPI_Win_wait"
    MPI_Win_wait(win);
    LOAD(cells[4]);
}

static void beside_locks(void) {
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
        PUT_FROM(one, 6); // site: locked_put
        MPI_Win_unlock(peer, win);
    } else {
        LOAD(cells[6]); // expect: error race-local with=locked_put
    }
    MPI_Barrier(WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    if (rank == 0)
        PUT_FROM(one, 7);
    else
        STORE(cells[7], 2);
    MPI_Win_unlock(1, win);
    MPI_Barrier(WORLD);
    LOAD(cells[6]);
}

static void in_attached_memory(void) {
    long attached = 0;
    MPI_Aint mine = 0;
    MPI_Aint theirs = 0;
    MPI_Win dynamic;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &dynamic);
    MPI_Win_attach(dynamic, &attached, sizeof attached);
    MPI_Get_address(&attached, &mine);
    MPI_Sendrecv(&mine, 1, MPI_AINT, peer, 0, &theirs, 1, MPI_AINT, peer, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Win_fence(0, dynamic);
    MPI_Accumulate(&one, 1, MPI_LONG, peer, theirs, 1, MPI_LONG, MPI_SUM, dynamic);
    STORE(attached, 0); // expect: error race-local
    MPI_Win_fence(0, dynamic);
    MPI_Win_detach(dynamic, &attached);
    MPI_Win_free(&dynamic);
}

enum { DATA = 16, FLAG = 32, ANSWER };

static void send_with_flag(void) {
    long data[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    MPI_Put(data, 8, MPI_LONG, peer, DATA, 8, MPI_LONG, win);
    MPI_Win_flush(peer, win);
    PUT_FROM(one, FLAG);
    MPI_Win_flush(peer, win);
    for (long answer = 0; !answer; MPI_Win_flush(peer, win))
        GET_INTO(answer, ANSWER);
}

static void receive_by_flag(void) {
    while (!*(volatile long *)&cells[FLAG])
        MPI_Win_sync(win);
    MPI_Win_sync(win);
    CHECK(cells[DATA + 7] == 8);
    STORE(cells[FLAG], 0);
    STORE(cells[ANSWER], 1);
    MPI_Win_sync(win);
}

static void by_polling(void) {
    MPI_Win_lock_all(0, win);
    MPI_Barrier(WORLD);
    (rank == 0 ? send_with_flag : receive_by_flag)();
    MPI_Win_unlock_all(win);
}

enum { QUEUE = 40, WAITERS = 6, UNSEEN = QUEUE + WAITERS };

static void ring(int cell) {
    MPI_Accumulate(&one, 1, MPI_LONG, peer, cell, 1, MPI_LONG, MPI_REPLACE, win); // site: ring
    MPI_Win_flush(peer, win);
}

static void await_ring(int cell) {
    for (long heard = 0; !heard; MPI_Win_flush(rank, win)) {
        MPI_Iprobe(peer, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
        MPI_Fetch_and_op(NULL, &heard, MPI_LONG, rank, cell, MPI_NO_OP, win);
    }
    MPI_Win_sync(win);
}

/* As a queue lock does. One flag is reset unseen, and one that was seen only before a barrier. */
static void by_fetching(void) {
    MPI_Win_lock_all(0, win);
    for (int cell = QUEUE; cell < UNSEEN; cell++)
        (rank == 0 ? ring : await_ring)(cell);
    if (rank == 0) {
        ring(UNSEEN);
    } else {
        LOAD(cells[UNSEEN - 1]);
        for (int cell = QUEUE; cell <= UNSEEN; cell++)
            STORE(cells[cell], 0); // expect: error race-local with=ring message="bytes 368..375"
    }
    MPI_Barrier(WORLD);
    if (rank == 0)
        ring(QUEUE);
    else
        STORE(cells[QUEUE], 0); // expect: error race-local with=ring message="bytes 320..327"
    MPI_Win_unlock_all(win);
}

static void count_signal(int signal) {
    (void)signal;
    cells[CELLS - 1]++;
}

SCENARIO(in_each_kind_of_epoch) {
    between_fences();
    while_posted();
    beside_locks();
    in_attached_memory();
    by_polling();
    by_fetching();
    signal(SIGUSR2, count_signal);
    raise(SIGUSR2);
    CHECK(settled(CELLS - 1) == 1);
}
