/* Each synchronisation call takes only its own assertions. */
#include "arguments/common.h"

// run: window=allocate
// run: window=shared

enum { NO_ASSERTION = 1 << 20 };

/* A library may ignore the bit, and then the epoch must be closed. */
SCENARIO(bits_of_other_calls) {
    MPI_Group nobody = MPI_GROUP_EMPTY;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(MPI_MODE_NOCHECK, win);                  // expect: error assert-invalid ranks=0,1
    MPI_Win_fence(MPI_MODE_NOSUCCEED | NO_ASSERTION, win); // expect: error assert-invalid
    WORKS(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    // expect: error assert-invalid call=MPI_Win_post
    if (MPI_Win_post(nobody, MPI_MODE_NOPRECEDE, win) == MPI_SUCCESS)
        MPI_Win_wait(win);
    // expect: error assert-invalid call=MPI_Win_start
    if (MPI_Win_start(nobody, MPI_MODE_NOSTORE, win) == MPI_SUCCESS)
        MPI_Win_complete(win);
    MPI_Barrier(MPI_COMM_WORLD);
    // expect: error assert-invalid call=MPI_Win_lock
    if (MPI_Win_lock(MPI_LOCK_SHARED, peer, MPI_MODE_NOPUT, win) == MPI_SUCCESS)
        MPI_Win_unlock(peer, win);
    // expect: error assert-invalid call=MPI_Win_lock_all
    if (MPI_Win_lock_all(MPI_LOCK_SHARED, win) == MPI_SUCCESS)
        MPI_Win_unlock_all(win);
}

SCENARIO(every_bit_that_a_call_takes) {
    // run: window=allocate
    const int unchanged = MPI_MODE_NOSTORE | MPI_MODE_NOPUT;
    WORKS(MPI_Win_fence(unchanged | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, win));
    WORKS(MPI_Win_post(group_of(peer), unchanged | MPI_MODE_NOCHECK, win));
    MPI_Barrier(MPI_COMM_WORLD);
    WORKS(MPI_Win_start(group_of(peer), MPI_MODE_NOCHECK, win));
    WORKS(MPI_Win_complete(win));
    WORKS(MPI_Win_wait(win));
    MPI_Barrier(MPI_COMM_WORLD);
    WORKS(MPI_Win_lock(MPI_LOCK_SHARED, peer, MPI_MODE_NOCHECK, win));
    WORKS(MPI_Win_unlock(peer, win));
    WORKS(MPI_Win_lock_all(MPI_MODE_NOCHECK, win));
    WORKS(MPI_Win_unlock_all(win));
}
