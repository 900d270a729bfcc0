/* A get whose types have holes. Without the fixup, its request may end before its data has come. */
#include "support/scenario.h"

// run: window=create
// run: window=allocate checks=races
// run: window=shared hosts=2
// run: window=create checks=off
// expect: note shared-not-shareable repaired at=shared_window across-hosts

/* Of a row of 2 cells, or of every other one. */
static void get_and_wait(MPI_Datatype spaced, bool spaces_result, bool spaces_target) {
    long values[3] = {0};
    MPI_Request request;
    MPI_Rget(values, spaces_result ? 1 : 2, spaces_result ? spaced : MPI_LONG, peer, 0,
             spaces_target ? 1 : 2, spaces_target ? spaced : MPI_LONG, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(values[0] == 1 && values[1 + spaces_result] == 2 + spaces_target);
}

SCENARIO(with_holes_on_either_side) {
    MPI_Datatype spaced;
    MPI_Type_vector(2, 1, 2, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    for (int i = 0; i < 3; i++)
        cells[i] = i + 1;
    MPI_Win_unlock(rank, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
    for (int sides = 0; sides < 4; sides++)
        get_and_wait(spaced, sides & 1, sides & 2);
    MPI_Win_unlock_all(win);
    MPI_Type_free(&spaced);
}
