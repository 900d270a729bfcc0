/* MPI_MODE_NOCHECK on posts and starts. On two hosts ORIGIN and TARGET are apart. */
#include "support/threads.h"

// run: ranks=4
// run: ranks=4 window=shared
// run: ranks=4 hosts=2
// run: ranks=4 hosts=2 window=shared
// expect: note shared-not-shareable repaired at=shared_window across-hosts optional

/* Other hosts are told of every 61st start, and so of the one after MANY. */
enum { ORIGIN = 1, TARGET = 2, MANY = 5 * 61 - 1, NOCHECK = MPI_MODE_NOCHECK };

static void post(int assertion) {
    if (rank == TARGET)
        MPI_Win_post(group_of(ORIGIN), assertion, win); // site: post
}

static void start(int assertion) {
    if (rank == ORIGIN)
        MPI_Win_start(group_of(TARGET), assertion, win); // site: start
}

static void finish(void) {
    if (rank == ORIGIN)
        MPI_Win_complete(win);
    if (rank == TARGET)
        MPI_Win_wait(win);
}

static void epoch(int post_assertion, int start_assertion) {
    post(post_assertion);
    MPI_Barrier(MPI_COMM_WORLD);
    start(start_assertion);
    finish();
}

static void many_legal_epochs(void) {
    for (int i = 0; i < MANY; i++)
        epoch(i % 3 ? NOCHECK : 0, i % 3 ? NOCHECK : 0);
}

/* No barrier can fix the order, since the start may wait for the post in spite of its assertion. */
static void start_before_the_post(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    start(NOCHECK);
    if (rank == TARGET)
        linger();
    post(NOCHECK);
    MPI_Barrier(MPI_COMM_WORLD);
    finish();
}

SCENARIO(on_the_start_only) {
    // run: ranks=4
    // run: ranks=4 hosts=2 window=shared
    // expect: error nocheck-unmatched at=start also=post ranks=1,2
    epoch(0, NOCHECK);
}

SCENARIO(on_the_start_only_after_many_epochs) {
    // skip: openmpi5 hosts=1 window=allocate: it miscounts epochs with MPI_MODE_NOCHECK
    // expect: error nocheck-unmatched at=start also=post ranks=1,2
    many_legal_epochs();
    epoch(0, NOCHECK);
}

/* A library sends nothing for such a post, so the start may wait for ever. */
SCENARIO(on_the_post_only) {
    // run: ranks=4 halt window=shared
    // run: ranks=4 halt hosts=2
    // expect: error nocheck-unmatched at=post also=start ranks=1,2
    // expect: error deadlock anywhere optional
    epoch(NOCHECK, 0);
}

SCENARIO(on_the_post_only_after_many_epochs) {
    // run: ranks=4 halt
    // run: ranks=4 deadlock fixups=locks,shared,library
    // run: ranks=4 halt hosts=2 window=shared mpi=mpich
    // skip: openmpi5 hosts=1 window=allocate: it miscounts epochs with MPI_MODE_NOCHECK
    // expect: error nocheck-unmatched at=post also=start ranks=1,2
    // expect: error deadlock anywhere optional
    many_legal_epochs();
    epoch(NOCHECK, 0);
}

SCENARIO(early_start) {
    // run: ranks=4 window=shared
    // run: ranks=4 hosts=2
    // run: ranks=4 hosts=2 window=shared
    // expect: error nocheck-early-start at=start also=post ranks=1,2
    start_before_the_post();
}

SCENARIO(early_start_after_many_epochs) {
    // skip: openmpi5 hosts=1 window=allocate: it miscounts epochs with MPI_MODE_NOCHECK
    // expect: error nocheck-early-start at=start also=post ranks=1,2
    many_legal_epochs();
    start_before_the_post();
}

/* Only a message tells each origin that its target has posted, so ranks drift apart. */
static void pass_around_a_ring(long round, int distance, int assertion) {
    const int target = (rank + distance) % ranks, origin = (rank + ranks - distance) % ranks;
    MPI_Win_post(group_of(origin), assertion, win); // site: ring_post
    if (assertion & NOCHECK)
        MPI_Sendrecv(NULL, 0, MPI_INT, origin, 0, NULL, 0, MPI_INT, target, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    MPI_Win_start(group_of(target), assertion & NOCHECK, win);
    MPI_Put(&round, 1, MPI_LONG, target, 0, 1, MPI_LONG, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK(cells[0] == round);
}

SCENARIO(on_both_sides_in_changing_patterns) {
    // skip: openmpi5 hosts=1 window=allocate: it miscounts epochs with MPI_MODE_NOCHECK
    // expect: note pscw-overlap at=ring_post
    long round = 1;
    for (; round < MANY; round++)
        pass_around_a_ring(round, 1, NOCHECK);
    for (; round < 3L * MANY; round++)
        pass_around_a_ring(round, (int)(round / 3 % ranks),
                           (round % 7 < 4 ? NOCHECK : 0) | (rank == 0 ? MPI_MODE_NOSTORE : 0));
}
