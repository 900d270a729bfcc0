/* Across hosts, an access may reach its target's records after later ones. It must still be
 * compared with all that it races with. */
#include "races/common.h"

#include <unistd.h>

// run: checks=races ranks=4 hosts=2

enum { FLAG = 8, COUNTER = 12, FAR = 2, NEAR = 1 };

static void raise_flag(int holder, int cell) {
    MPI_Accumulate(ones, 1, MPI_LONG, holder, cell, 1, MPI_LONG, MPI_SUM, win);
    MPI_Win_flush(holder, win);
}

static void await_flag(int holder, int cell, long value) {
    for (long seen = 0; seen < value; MPI_Win_flush(holder, win)) {
        MPI_Iprobe(0, 1, WORLD, &(int){0}, MPI_STATUS_IGNORE);
        MPI_Fetch_and_op(NULL, &seen, MPI_LONG, holder, cell, MPI_NO_OP, win);
    }
}

/* Rank `second` writes before and after it has learnt of the far rank's write. */
static void write_around_flag(int second, bool is_racy) {
    MPI_Win_lock_all(0, win);
    if (!is_racy) {
        TURN(second);
        ON(second, (raise_flag(3, COUNTER), true));
        ON(FAR, (await_flag(3, COUNTER, 1), true));
    }
    TURN(FAR); // site: far
    ON(FAR, (raise_flag(3, FLAG), true));
    if (is_racy)
        TURN(second); // site: early
    ON(second, (await_flag(3, FLAG, 1), true));
    TURN(second);
    if (second != 0) { /* A message sends the records on. */
        ON(second, MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD));
        ON(0, MPI_Recv(NULL, 0, MPI_INT, second, 0, WORLD, MPI_STATUS_IGNORE));
    }
    MPI_Barrier(WORLD);
    MPI_Win_unlock_all(win);
}

SCENARIO(target_repeats_a_racy_access) {
    // expect: error race-rma at=far with=early
    write_around_flag(0, true);
}

SCENARIO(third_rank_repeats_a_racy_access) {
    // expect: error race-rma at=far with=early
    write_around_flag(NEAR, true);
}

SCENARIO(target_repeats_an_ordered_access) {
    write_around_flag(0, false);
}

SCENARIO(third_rank_repeats_an_ordered_access) {
    write_around_flag(NEAR, false);
}

/* The far rank's third write joins the record of its first, which is queued before its second. */
SCENARIO(a_repeated_access_overtakes_an_older_one) {
    MPI_Win_lock_all(0, win);
    for (volatile int round = 0; round < 2; round++) { /* Unrolled, it would have two call sites. */
        TURN(FAR);                                     // site: repeated
        if (round == 0) {
            TURN(FAR);
            ON(FAR, (raise_flag(3, FLAG), true));
        }
    }
    ON(FAR, MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD));
    ON(0, MPI_Recv(NULL, 0, MPI_INT, FAR, 0, WORLD, MPI_STATUS_IGNORE));
    ON(NEAR, (await_flag(3, FLAG, 1), true));
    for (const double end = MPI_Wtime() + 0.2; rank == NEAR && MPI_Wtime() < end;)
        MPI_Iprobe(0, 1, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    TURN(NEAR); // expect: error race-rma with=repeated
    MPI_Barrier(WORLD);
    MPI_Win_unlock_all(win);
}

/* Each turn makes more records than go to a target that has not read the earlier ones. */
SCENARIO(long_turns_leave_no_backlog) {
    // run: checks=races hosts=2 race-memory=8 window=none
    enum { CELLS_WRITTEN = 1500, LONG_TURNS = 60 };
    static const long values[CELLS_WRITTEN];
    MPI_Datatype strided = MPI_DATATYPE_NULL;
    MPI_Type_vector(CELLS_WRITTEN, 1, 2, MPI_LONG, &strided);
    MPI_Type_commit(&strided);
    MPI_Win_allocate(2 * sizeof values, sizeof(long), MPI_INFO_NULL, WORLD, &cells, &win);
    MPI_Win_lock_all(0, win);
    for (int turn = 0; turn < LONG_TURNS; turn++) {
        ON(turn % 2, (MPI_Put(values, CELLS_WRITTEN, MPI_LONG, 0, 0, 1, strided, win),
                      MPI_Win_flush(0, win), MPI_Send(NULL, 0, MPI_INT, peer, 0, WORLD)));
        ON(!(turn % 2), MPI_Recv(NULL, 0, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE));
    }
    MPI_Win_unlock_all(win);
    MPI_Type_free(&strided);
}

/* With --race-memory 1, these replace several times the records that rank 0 has room to keep. */
enum { TURNS = 1500 };

static void take_turns(int first, int second) {
    for (long turn = 0; (rank == first || rank == second) && turn < TURNS; turn++) {
        await_flag(0, COUNTER, 2 * turn + (rank == second));
        TURN(rank);
        raise_flag(0, COUNTER);
    }
}

SCENARIO(origin_is_idle_for_long) {
    // run: checks=races ranks=4 hosts=2 race-memory=1
    MPI_Win_lock_all(0, win);
    TURN(3); // site: idle
    ON(3, (raise_flag(0, FLAG), true));
    TURN(0); // expect: error race-rma with=idle
    ON(0, (await_flag(0, FLAG, 1), true));
    ON(FAR, (await_flag(0, FLAG + 1, 1), true));
    ON(0, (raise_flag(0, FLAG + 1), true));
    take_turns(0, FAR);
    while (rank % 2 && !((volatile long *)cells)[FLAG]) {
        MPI_Iprobe(0, 1, WORLD, &(int){0}, MPI_STATUS_IGNORE);
        usleep(1000);
    }
    for (int other = 1; rank == 0 && other < 4; other += 2)
        raise_flag(other, FLAG);
    MPI_Win_unlock_all(win);
}
