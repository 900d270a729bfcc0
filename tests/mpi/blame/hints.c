/* Each scenario makes a mistake, and then runs once more as the hint says, which must be silent. */
// run: checks=races
// run: checks=races hosts=2
#include "races/common.h"

static void fence(void) {
    MPI_Win_fence(0, win);
}

SCENARIO(operations_in_a_fence) {
    fence();
    ON(0, WRITE(1, 0)); // site: put
    MPI_Barrier(WORLD);
    // expect: error race-rma with=put hint="whatever barrier or message comes first"
    ON(1, READ(1, 0));
    fence();
    // expect: error race-rma with=itself hint="put another MPI_Win_fence"
    WRITE(1, 8);
    fence();

    ON(0, WRITE(1, 0));
    fence();
    ON(1, READ(1, 0));
    ON(0, WRITE(1, 8));
    fence();
    ON(1, WRITE(1, 8));
    fence();
}

#define PUT_FROM(buffer, cell) MPI_Put(buffer, BLOCK, MPI_LONG, peer, cell, BLOCK, MPI_LONG, win)

SCENARIO(a_buffer_in_each_kind_of_epoch) {
    long buffer[BLOCK] = {0};
    fence();
    // expect: error origin-buffer-modified hint="until the next MPI_Win_fence"
    PUT_FROM(buffer, 0);
    buffer[0]++;
    fence();
    PUT_FROM(buffer, 0);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    buffer[0]++;

    for (int is_mended = 0; is_mended < 2; is_mended++) {
        MPI_Win_post(group_of(peer), 0, win); // expect: note pscw-overlap anywhere optional
        MPI_Win_start(group_of(peer), 0, win);
        if (is_mended) {
            PUT_FROM(buffer, 4);
        } else {
            // expect: error origin-buffer-modified hint="until MPI_Win_complete"
            PUT_FROM(buffer, 0);
            buffer[0]++;
        }
        MPI_Win_complete(win);
        buffer[0]++;
        MPI_Win_wait(win);
    }
    MPI_Barrier(WORLD);

    MPI_Win_lock_all(0, win);
    // expect: error origin-buffer-modified hint="until an MPI_Win_flush_local"
    PUT_FROM(buffer, 0);
    buffer[0]++;
    MPI_Win_flush(peer, win);
    PUT_FROM(buffer, 0);
    MPI_Win_flush_local(peer, win);
    buffer[0]++;
    MPI_Win_unlock_all(win);
}

static __attribute__((noinline)) void put_from_a_local(void) {
    long values[4 * BLOCK];
    for (int i = 0; i < 4 * BLOCK; i++)
        values[i] = i + 1;
    MPI_Put(values, 4 * BLOCK, MPI_LONG, peer, 0, 4 * BLOCK, MPI_LONG, win); // site: local
}

SCENARIO(a_function_returns) {
    fence();
    // expect: error origin-buffer-modified at=local hint="a function that returned"
    put_from_a_local();
    fence();
    PUT_FROM(ones, 0);
    fence();
}

SCENARIO(a_missing_flush) {
    MPI_Win_lock_all(0, win);
    ON(0, WRITE(1, 0)); // site: put
    MPI_Barrier(WORLD);
    // expect: error race-rma with=put hint="MPI_Win_flush, and only then"
    ON(1, (READ(1, 0), MPI_Win_flush(1, win)));
    MPI_Barrier(WORLD);
    settle();

    ON(0, (WRITE(1, 0), MPI_Win_flush(1, win)));
    MPI_Barrier(WORLD);
    ON(1, READ(1, 0));
    MPI_Win_unlock_all(win);
}

/* The flush of rank 0 is the put's, and no attempt to complete the get. */
SCENARIO(a_get_with_no_flush) {
    MPI_Win_lock_all(0, win);
    ON(0, READ(1, 0)); // site: get
    ON(0, (WRITE(0, 8), MPI_Win_flush(0, win)));
    MPI_Barrier(WORLD);
    // expect: error race-rma with=get hint="the MPI_Get to rank 1 is still pending"
    ON(1, WRITE(1, 0));
    settle();

    ON(0, (READ(1, 0), MPI_Win_flush(1, win)));
    MPI_Barrier(WORLD);
    ON(1, WRITE(1, 0));
    MPI_Win_unlock_all(win);
}

/* The local flush is beside the point, since nothing would order the ranks. */
SCENARIO(an_update_under_a_shared_lock) {
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    READ(0, 0); // site: get
    MPI_Win_flush(0, win);
    // expect: error race-rma with=itself hint="exclusive lock from the MPI_Get"
    // expect: error race-rma with=get hint="hold an exclusive lock"
    WRITE(0, 0);
    MPI_Win_flush_local(0, win);
    MPI_Win_unlock(0, win);
    MPI_Barrier(WORLD);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    READ(0, 0);
    MPI_Win_flush(0, win);
    WRITE(0, 0);
    MPI_Win_unlock(0, win);
}

/* The gets are in an earlier phase, and the puts write nothing back. */
SCENARIO(two_puts) {
    MPI_Win_lock_all(0, win);
    READ(0, 0);
    settle();
    // expect: error race-rma with=itself hint="flush the first and then tell"
    WRITE(0, 0);
    settle();

    TURN(0);
    MPI_Barrier(WORLD);
    TURN(1);
    MPI_Win_unlock_all(win);
}

SCENARIO(a_get_beside_an_accumulate) {
    MPI_Win_lock_all(0, win);
    ON(0, COMBINE(0, 0, MPI_SUM)); // site: sum
    // expect: error race-rma with=sum hint="read with MPI_Get_accumulate"
    ON(1, READ(0, 0));
    settle();

    ON(0, COMBINE(0, 0, MPI_SUM));
    ON(1, FETCH_AT(0, 0));
    MPI_Win_unlock_all(win);
}
