/* The places where order is assumed are listed. */
#include "races/common.h"

SCENARIO(a_counter_may_be_a_flag) {
    // run: checks=races
    MPI_Win_lock_all(0, win);
    for (int turn = 0; turn < 3; turn++) {
        WRITE(peer, BLOCK);
        MPI_Win_flush(peer, win);
        ADD(peer); // expect: note order-assumed count=6 message="its target may poll"
    }
    MPI_Win_unlock_all(win);
}
