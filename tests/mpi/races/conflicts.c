/* Which operations conflict, in each kind of epoch and window, and what the hint says. */
#include "races/common.h"

static void fence(void) {
    MPI_Win_fence(0, win);
}

static void between_fences(void) {
    fence();
    ON(0, WRITE(1, 0)); // site: fenced_put
    // expect: error race-rma with=fenced_put ranks=0,2 message="bytes 24..31 of rank 1's window"
    ON(2, READ(1, 3));
    ON(3, WRITE(1, 7));
    fence();
    ON(0, READ(1, 0));
    ON(2, READ(1, 0));
    ON(3, FETCH_AT(1, 0));
    fence();
    ON(3, WRITE(1, 0));
    fence();
    if (rank != 1)
        WRITE(1, 16); // expect: error race-rma with=itself hint="another MPI_Win_fence"
    fence();
    ON(0, COMBINE(1, 0, MPI_SUM)); // site: fenced_sum
    ON(2, READ(1, 0)); // expect: error race-rma with=fenced_sum hint="only accumulates are atomic"
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void against_many(void) {
    fence();
    if (rank == 0) {
        WRITE(1, 0);  // expect: error race-rma with=whole
        WRITE(1, 4);  // expect: error race-rma with=whole
        WRITE(1, 8);  // expect: error race-rma with=whole
        WRITE(1, 12); // expect: error race-rma with=whole
        WRITE(1, 16); // expect: error race-rma with=whole
        MPI_Put(ones, 5 * BLOCK, MPI_LONG, 1, 0, 5 * BLOCK, MPI_LONG, win); // site: whole
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void expose_to(int count, const int *origins) {
    MPI_Group group;
    MPI_Group_incl(everyone(), count, origins, &group);
    MPI_Win_post(group, 0, win); // expect: note pscw-overlap
    MPI_Win_wait(win);
}

static void tell(int from, int to) {
    ON(from, MPI_Send(NULL, 0, MPI_INT, to, 0, WORLD));
    ON(to, MPI_Recv(NULL, 0, MPI_INT, from, 0, WORLD, MPI_STATUS_IGNORE));
}

#define STARTED(who, call)                                                                         \
    ON(who, (MPI_Win_start(group_of(1), 0, win), call, MPI_Win_complete(win)))

static void in_exposure_epochs(void) {
    if (rank == 1) {
        expose_to(1, (int[]){0});
        expose_to(1, (int[]){2});
        expose_to(2, (int[]){0, 3});
        expose_to(2, (int[]){0, 3});
    }
    STARTED(0, WRITE(1, 0));
    STARTED(2, WRITE(1, 0));
    STARTED(0, (READ(1, 8), FETCH_AT(1, 12))); /* Their results show that they are done. */
    tell(0, 3);
    STARTED(3, WRITE(1, 10));
    STARTED(0, WRITE(1, 0)); // site: exposed_put
    tell(0, 3);
    STARTED(3, READ(1, 0)); // expect: error race-rma with=exposed_put hint="one exposure epoch"
    MPI_Barrier(WORLD);
}

static void without_the_right_flush(void) {
    ON(0, WRITE(2, 0)); // site: unflushed
    ON(0, READ(2, 0));  // expect: error race-rma with=unflushed ranks=0 hint="its own operations"
    settle();

    ON(0, WRITE(2, 0)); // site: flushed_locally
    ON(0, MPI_Win_flush_local(2, win));
    MPI_Barrier(WORLD);
    // expect: error race-rma with=flushed_locally hint="rank 0 flushed only locally"
    ON(1, READ(2, 0));
    settle();

    ON(0, WRITE(2, 0)); // site: misflushed
    ON(0, MPI_Win_flush(3, win));
    MPI_Barrier(WORLD);
    // expect: error race-rma with=misflushed hint="you flushed rank 3; the MPI_Put went to rank 2"
    ON(1, READ(2, 0));
    settle();

    ON(0, READ(2, 0));
    ON(0, MPI_Win_flush_local(2, win)); /* which is all that a get needs */
    MPI_Barrier(WORLD);
    ON(1, WRITE(2, 0));
    settle();
}

static void incrementing_by_hand(void) {
    if (rank == 0 || rank == 3) {
        READ(1, 8); // site: read_old
        MPI_Win_flush(1, win);
        // expect: error race-rma with=itself hint="use MPI_Fetch_and_op"
        // expect: error race-rma with=read_old hint="use MPI_Fetch_and_op"
        WRITE(1, 8);
    }
    settle();
}

static void accumulating(void) {
    fence();
    COMBINE(0, 0, MPI_SUM);
    FETCH_AT(0, 1);
    ON(1, COMBINE(0, 8, MPI_SUM));
    ON(1, COMBINE(0, 8, MPI_MAX));
    fence();
    ON(1, COMBINE(0, 0, MPI_SUM)); // site: sum
    ON(2, COMBINE(0, 3, MPI_MAX)); // expect: error info-accumulate-ops with=sum ranks=1,2
    fence();
    ON(1, COMBINE(0, 0, MPI_SUM)); // site: of_longs
    // expect: error race-acc-type with=of_longs message="bytes 0..3"
    ON(2, MPI_Accumulate(ones, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

SCENARIO(in_each_epoch) {
    // run: checks=races ranks=4
    // run: checks=races ranks=4 window=shared
    // run: checks=races ranks=4 hosts=2 window=create
    between_fences();
    against_many();
    accumulating();
    in_exposure_epochs();
    MPI_Win_lock_all(0, win);
    without_the_right_flush();
    incrementing_by_hand();
    MPI_Win_unlock_all(win);
}
