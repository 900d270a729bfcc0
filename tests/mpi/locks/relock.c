/* A thread that locks what it holds is refused, not made to wait for itself, and can carry on. */
#include "support/threads.h"

static int raised;

static void count_error(MPI_Win *window, int *code, ...) {
    CHECK(*window == win && error_class(*code) == MPI_ERR_RMA_SYNC);
    raised++;
}

static void relock_in_every_way(void) {
    int codes[4];
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(count_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win); // site: single
    // expect: error lock-duplicate also=single count=2
    codes[0] = MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    codes[1] = MPI_Win_lock_all(0, win); // expect: error lock-duplicate also=single
    ADD(peer);
    MPI_Win_unlock(peer, win);
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Win_lock_all(0, win);                               // site: all
    codes[2] = MPI_Win_lock_all(0, win);                    // expect: error lock-duplicate also=all
    codes[3] = MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win); // expect: error lock-duplicate also=all
    ADD(peer);
    MPI_Win_unlock_all(win);

    for (int i = 0; i < 4; i++)
        CHECK(error_class(codes[i]) == MPI_ERR_RMA_SYNC);
    CHECK(settled(0) == 2 && raised == 4);
}

THREADED_SCENARIO(with_threads_allowed) {
    // run: window=allocate
    // run: window=shared
    relock_in_every_way();
}

SCENARIO(without_threads) {
    relock_in_every_way();
}
