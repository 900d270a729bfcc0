/* A blocking receive from any source comes after the send that it has matched, and no other. */
#include "races/common.h"

static void send_to_any(int from, int to) {
    ON(from, MPI_Send(ones, 1, MPI_LONG, to, 0, WORLD));
    ON(to, MPI_Recv(got, 1, MPI_LONG, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE));
}

SCENARIO(from_any_source) {
    // run: checks=races ranks=4
    // run: checks=races ranks=4 hosts=2
    // skip: mpich5,mvapich4 hosts=2: a wildcard receive hangs if its message has come first
    MPI_Win_lock_all(0, win);
    ACROSS(1, 2, send_to_any(1, 2));
    ACROSS(1, 2, send_to_any(3, 2)); // expect: error race-rma
    MPI_Win_unlock_all(win);
}
