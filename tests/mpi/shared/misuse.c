/* Although the library never sees them, bad calls must raise the standard's error classes. */
#include "support/scenario.h"

// run: window=shared

static int raised;

static void note_error(MPI_Win *window, int *code, ...) {
    CHECK(*window == win && raised == MPI_SUCCESS);
    raised = error_class(*code);
}

static void catch_errors(void) {
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(note_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
}

/* Through the window's handler, and as the call's result. */
#define RAISES(class, call)                                                                        \
    do {                                                                                           \
        CHECK(error_class(call) == (class) && raised == (class));                                  \
        raised = MPI_SUCCESS;                                                                      \
    } while (0)

static void never_called(void *in, void *out, int *count, MPI_Datatype *type) {
    (void)in, (void)out, (void)count, (void)type;
    CHECK(false);
}

static const long two[2] = {1, 1};
static long got[2];

static void use_bad_ranks_and_counts(MPI_Datatype type) {
    RAISES(MPI_ERR_RANK, MPI_Put(two, 1, type, ranks, 0, 1, type, win));          // site: beyond
    RAISES(MPI_ERR_RANK, MPI_Fetch_and_op(two, got, type, -77, 0, MPI_SUM, win)); // site: below
    RAISES(MPI_ERR_COUNT, MPI_Put(two, -1, type, peer, 0, -1, type, win));
    RAISES(MPI_ERR_COUNT, MPI_Get(got, 1, type, peer, 0, -1, type, win));
    RAISES(MPI_ERR_COUNT, MPI_Accumulate(two, -1, type, peer, 0, 1, type, MPI_SUM, win));
    RAISES(MPI_ERR_COUNT,
           MPI_Get_accumulate(two, 1, type, got, -1, type, peer, 0, 1, type, MPI_SUM, win));
    RAISES(MPI_ERR_TRUNCATE, MPI_Put(two, 2, type, peer, 0, 1, type, win));
    RAISES(MPI_ERR_TRUNCATE, MPI_Get(got, 1, type, peer, 0, 2, type, win));
    RAISES(MPI_ERR_TRUNCATE, MPI_Accumulate(two, 2, type, peer, 0, 1, type, MPI_SUM, win));
    RAISES(MPI_ERR_TRUNCATE,
           MPI_Get_accumulate(two, 2, type, got, 1, type, peer, 0, 2, type, MPI_SUM, win));
}

static void use_bad_type(MPI_Datatype bad) {
    RAISES(MPI_ERR_TYPE, MPI_Put(two, 1, bad, peer, 0, 1, bad, win));
    RAISES(MPI_ERR_TYPE, MPI_Get(got, 2, MPI_LONG, peer, 0, 1, bad, win));
    RAISES(MPI_ERR_TYPE, MPI_Accumulate(two, 1, bad, peer, 0, 2, MPI_LONG, MPI_SUM, win));
    RAISES(MPI_ERR_TYPE, MPI_Fetch_and_op(two, got, bad, peer, 0, MPI_SUM, win));
    RAISES(MPI_ERR_TYPE, MPI_Compare_and_swap(two, two, got, bad, peer, 0, win));
}

static void use_bad_op(MPI_Op bad, MPI_Datatype type) {
    RAISES(MPI_ERR_OP, MPI_Accumulate(two, 2, type, peer, 0, 2, type, bad, win));
    RAISES(MPI_ERR_OP, MPI_Fetch_and_op(two, got, type, peer, 0, bad, win));
}

SCENARIO(bad_arguments) {
    // expect: error rank-invalid at=beyond
    // expect: error rank-invalid at=below
    // expect: error count-negative anywhere several
    // expect: error type-truncation anywhere several
    // expect: error type-invalid anywhere several
    // expect: error acc-op-invalid anywhere several
    // expect: error acc-op-type anywhere several
    MPI_Datatype uncommitted;
    MPI_Op users;
    MPI_Type_contiguous(2, MPI_LONG, &uncommitted);
    MPI_Op_create(never_called, 1, &users);
    catch_errors();
    MPI_Win_lock_all(0, win);
    use_bad_ranks_and_counts(MPI_LONG);
    use_bad_type(MPI_DATATYPE_NULL);
    use_bad_type(uncommitted);
    use_bad_op(users, MPI_LONG);
    use_bad_op(MPI_OP_NULL, MPI_LONG);
    use_bad_op(MPI_BAND, MPI_DOUBLE);
    use_bad_op(MPI_MAXLOC, MPI_LONG);
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == 0 && cells[1] == 0);
}

/* As on this library's own shared window. Errors are fatal here, so none is raised. */
SCENARIO(outside_an_epoch_is_still_carried_out) {
    // run: window=shared mpi=openmpi
    ADD(peer);                // expect: error op-outside-epoch
    MPI_Win_flush(peer, win); // expect: error flush-outside-passive
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    ADD(peer); // expect: error op-wrong-target
    MPI_Win_unlock(rank, win);
    CHECK(settled(0) == 2);
}

#define REFUSED(call) RAISES(MPI_ERR_RMA_SYNC, call)

SCENARIO(impossible_synchronisation) {
    int over = 0;
    catch_errors();
    REFUSED(MPI_Win_unlock(peer, win)); // expect: error unlock-without-lock
    REFUSED(MPI_Win_unlock_all(win));   // expect: error unlock-without-lock
    REFUSED(MPI_Win_complete(win));     // expect: error complete-without-start
    REFUSED(MPI_Win_wait(win));         // expect: error wait-without-post
    REFUSED(MPI_Win_test(win, &over));  // expect: error wait-without-post

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    REFUSED(MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win)); // expect: error lock-duplicate
    MPI_Win_unlock(peer, win);
    MPI_Barrier(MPI_COMM_WORLD);

    /* A refused call leaves nothing behind for the second round to trip over. */
    for (int round = 1; round <= 2; round++) {
        MPI_Win_post(everyone(), 0, win);
        REFUSED(MPI_Win_post(everyone(), 0, win)); // expect: error exposure-overlap
        MPI_Win_start(everyone(), 0, win);
        REFUSED(MPI_Win_start(everyone(), 0, win)); // expect: error access-overlap
        ADD(peer);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
        CHECK(cells[0] == round);
    }
    CHECK(settled(0) == 2 && raised == MPI_SUCCESS);
}
