/* Ranks that have made different numbers of windows agree on the tag of a new one's post tokens. */
#include "support/scenario.h"

// run: window=create mpi=mpich

SCENARIO(after_windows_of_their_own) {
    long cell = 0;
    MPI_Win own, second;
    for (int i = 0; i < 3 * rank; i++) {
        MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, MPI_COMM_SELF, &own);
        MPI_Win_free(&own);
    }
    MPI_Win_create(&cell, sizeof cell, sizeof cell, MPI_INFO_NULL, MPI_COMM_WORLD, &second);
    /* The token of the first window must not let the start on the second go on. */
    if (rank == 1) {
        MPI_Win_post(group_of(0), 0, win);
        MPI_Barrier(MPI_COMM_WORLD);
        for (double end = MPI_Wtime() + 0.1; MPI_Wtime() < end;)
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &(int){0}, MPI_STATUS_IGNORE);
        cell = 2;
        MPI_Win_post(group_of(0), 0, second);
        MPI_Win_wait(second);
        MPI_Win_wait(win);
        CHECK(cell == 1);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_start(group_of(1), 0, second);
        MPI_Put(&one, 1, MPI_LONG, 1, 0, 1, MPI_LONG, second);
        MPI_Win_complete(second);
        MPI_Win_start(group_of(1), 0, win);
        MPI_Win_complete(win);
    }
    MPI_Win_free(&second);
}
