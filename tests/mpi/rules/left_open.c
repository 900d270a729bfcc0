/* Epochs that are still open at MPI_Win_free or MPI_Finalize. */
#include "support/scenario.h"

// run: halt

SCENARIO(free_in_a_lock) {
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win); // site: open
    MPI_Win_free(&win); // expect: error free-in-epoch also=open window=allocated_window
}

SCENARIO(free_in_lock_all) {
    MPI_Win_lock_all(0, win); // site: open
    MPI_Win_free(&win);       // expect: error free-in-epoch also=open
}

SCENARIO(free_in_a_start) {
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win); // site: open
    MPI_Win_free(&win);                     // expect: error free-in-epoch also=open
}

SCENARIO(free_while_posted) {
    MPI_Win_post(everyone(), 0, win); // site: open
    MPI_Win_start(everyone(), 0, win);
    MPI_Win_complete(win);
    MPI_Win_free(&win); // expect: error free-in-epoch also=open
}

SCENARIO(free_before_the_closing_fence) {
    MPI_Win_fence(0, win);
    PUT(peer);
    MPI_Win_free(&win); // expect: error fence-unclosed
}

SCENARIO(null_target_still_needs_the_closing_fence) {
    MPI_Win_fence(0, win);
    PUT(MPI_PROC_NULL);
    MPI_Win_free(&win); // expect: error fence-unclosed
}

SCENARIO(finalize_before_the_closing_fence) {
    MPI_Win_fence(0, win);
    PUT(peer);
    MPI_Finalize(); // expect: error fence-unclosed
}

SCENARIO(finalize_in_a_lock) {
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win); // site: open
    MPI_Finalize(); // expect: error finalize-pending also=open window=allocated_window
}

SCENARIO(finalize_while_posted) {
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win); // site: open
    MPI_Finalize();                        // expect: error finalize-pending also=open
}
