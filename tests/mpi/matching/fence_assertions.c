/* NOPRECEDE and NOSUCCEED must be given by all ranks or by none; the others are each rank's own. */
#include "support/scenario.h"

// run: halt
// run: halt window=shared
// run: halt hosts=2
// run: halt hosts=2 window=shared
// expect: note shared-not-shareable repaired at=shared_window across-hosts optional

enum { MANY = 300, NOPRECEDE = MPI_MODE_NOPRECEDE, NOSUCCEED = MPI_MODE_NOSUCCEED };

/* An irregular pattern that all ranks share. */
static bool has_puts(int epoch) {
    return epoch >= 0 && epoch < MANY && epoch * epoch % 7 < 3 && epoch % 11 != 0;
}

static void agreeing_fences(void) {
    for (int epoch = 0; epoch <= MANY; epoch++) {
        const int common = (!has_puts(epoch - 1) && epoch % 3 ? NOPRECEDE : 0) |
                           (!has_puts(epoch) && epoch % 4 ? NOSUCCEED : 0);
        const int own = (epoch % 5 == rank + 1 ? MPI_MODE_NOSTORE : 0) |
                        (!has_puts(epoch) && rank == 0 ? MPI_MODE_NOPUT : 0);
        MPI_Win_fence(common | own, win);
        if (has_puts(epoch - 1))
            CHECK(cells[(epoch - 1) % 2] == epoch - 1);
        static long value;
        value = epoch;
        if (has_puts(epoch))
            MPI_Put(&value, 1, MPI_LONG, peer, epoch % 2, 1, MPI_LONG, win);
    }
}

static void fence_asserting_if(bool asserts, int flag) {
    if (asserts) {
        MPI_Win_fence(flag, win); // site: with
        return;
    }
    MPI_Win_fence(0, win); // site: without
}

SCENARIO(noprecede_on_one_rank) {
    // run: halt
    // run: halt window=shared
    // run: halt hosts=2 window=shared mpi=mpich
    // expect: error fence-assert-mismatch at=with also=without ranks=0,1
    // expect: error deadlock anywhere optional
    fence_asserting_if(rank == 0, NOPRECEDE);
}

SCENARIO(nosucceed_on_one_rank) {
    // expect: error fence-assert-mismatch at=with also=without ranks=0,1
    MPI_Win_fence(0, win);
    PUT(peer);
    fence_asserting_if(rank == 1, NOSUCCEED);
}

SCENARIO(noprecede_after_many_agreeing_fences) {
    // run: halt window=shared
    // run: halt hosts=2
    // expect: error fence-assert-mismatch at=with also=without ranks=0,1
    // expect: error deadlock anywhere optional
    agreeing_fences();
    fence_asserting_if(rank == 1, NOPRECEDE);
}

/* The program goes on, and the fences that follow agree again. */
SCENARIO(nosucceed_amid_many_agreeing_fences) {
    // run: ranks=4
    // run: ranks=4 hosts=2 window=shared
    // skip: mpich3: it hangs in that fence
    // expect: error fence-assert-mismatch at=with also=without ranks=1,2,3
    agreeing_fences();
    fence_asserting_if(rank == 2, NOSUCCEED);
    agreeing_fences();
}

SCENARIO(agreeing_in_an_irregular_pattern) {
    // run: ranks=4
    // run: ranks=4 window=shared
    // run: ranks=4 hosts=2
    // run: ranks=4 hosts=2 window=shared
    agreeing_fences();
}
