/* 64 ranks on every kind of window. */
// run: ranks=64
// run: ranks=64 checks=races
// run: ranks=64 hosts=2 checks=races
// expect: note shared-not-shareable repaired anywhere across-hosts optional
#include "soak/common/load.h"

static void start(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
}

UNSTARTED_SCENARIO(all_agree_and_share_one_mistake) {
    start();
    for (enum kind kind = 0; kind < KINDS; kind++) {
        struct window window = window_make(kind, WORLD);
        window_exercise(&window);
        CHECK(window_settled(&window, 0) == ADDED_BY_EXERCISE);
        MPI_Barrier(WORLD); /* see lock_queues.c */
        MPI_Win_lock_all(0, window.win);
        for (int target = 0; kind != DYNAMIC && target < ranks; target++)
            MPI_Accumulate(&one, 1, MPI_LONG, target, sizeof one, 1, MPI_LONG, MPI_SUM, window.win);
        MPI_Win_unlock_all(window.win);
        CHECK(kind == DYNAMIC || window_settled(&window, 1) == ranks);
        MPI_Win_set_errhandler(window.win, MPI_ERRORS_RETURN);
        if (kind == SHARED)
            MPI_Win_flush_all(window.win); // expect: error flush-outside-passive count=64
        window_free(&window);
    }
}
