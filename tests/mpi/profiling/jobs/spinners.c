/* Ranks that spin or wait for a few seconds, and then go on. */
#include "support/scenario.h"

#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { HELD_MS = 4000, LOCK_WORD = 3, OWNER = 7 };

static void work_with_progress(void) {
    for (int ms = 0; ms < HELD_MS; ms += 5) {
        MPI_Iprobe(0, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
        usleep(5000);
    }
}

/* The result starts as 0 in each call, so only a completed one shows the lock's value. */
static long swap(long expected, long value) {
    long old = 0;
    MPI_Compare_and_swap(&value, &expected, &old, MPI_LONG, 0, LOCK_WORD, win); // site: swap
    MPI_Win_flush(0, win);
    usleep(1000);
    return old;
}

SCENARIO(held_spin_lock) {
    MPI_Win_lock_all(0, win);
    CHECK(rank != 0 || swap(0, OWNER) == 0);
    MPI_Barrier(WORLD);
    if (rank == 0) {
        work_with_progress();
        swap(OWNER, 0);
    }
    while (rank != 0 && swap(0, OWNER + 1) != 0) // site: acquire
        continue;
    MPI_Win_unlock_all(win);
}

SCENARIO(late_flag) {
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        work_with_progress();
        MPI_Accumulate(&one, 1, MPI_LONG, 1, 0, 1, MPI_LONG, MPI_REPLACE, win);
    }
    for (; rank == 1 && !*(volatile long *)cells; usleep(1000))
        MPI_Win_sync(win); // site: sync
    MPI_Win_unlock_all(win);
}

SCENARIO(busy_counter) {
    MPI_Win_lock_all(0, win);
    for (const double end = MPI_Wtime() + HELD_MS / 1e3; MPI_Wtime() < end; usleep(1000)) {
        long task = 0;
        MPI_Fetch_and_op(&one, &task, MPI_LONG, 0, 0, MPI_SUM, win);
        MPI_Win_flush(0, win);
    }
    MPI_Win_unlock_all(win);
}

SCENARIO(sleeping_target) {
    long task = 0;
    MPI_Barrier(WORLD);
    usleep(rank == 0 ? HELD_MS * 1000 : 300000);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    MPI_Fetch_and_op(&one, &task, MPI_LONG, 0, 0, MPI_SUM, win);
    MPI_Win_unlock(0, win);
}

/* Rank 0 fetches a flag that never changes, and rank 1 only synchronises its memory. */
SCENARIO(time_steps) {
    MPI_Win_lock_all(0, win);
    for (int ms = 0; ms < HELD_MS; ms += 20) {
        long flag = 0;
        usleep(20000);
        if (rank == 0) {
            MPI_Fetch_and_op(NULL, &flag, MPI_LONG, 1, 0, MPI_NO_OP, win);
            MPI_Win_flush(1, win);
        }
        MPI_Win_sync(win);
        MPI_Barrier(WORLD);
    }
    MPI_Win_unlock_all(win);
}
