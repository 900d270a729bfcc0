/* Locks between processes: who is kept out, who is let in, and who must get a turn. */
#include "support/scenario.h"

#include <sched.h>
#include <unistd.h>

// run: window=shared ranks=4
// run: window=allocate ranks=4
// expect: note shared-not-shareable repaired at=shared_window across-hosts

enum { ROUNDS = 60, TURNS = 10 };

static long get_cell(int cell) {
    long value = 0;
    MPI_Get(&value, 1, MPI_LONG, 0, cell, 1, MPI_LONG, win);
    MPI_Win_flush(0, win);
    return value;
}

static void put_cell(int cell, long value) {
    MPI_Put(&value, 1, MPI_LONG, 0, cell, 1, MPI_LONG, win);
    MPI_Win_flush(0, win);
}

/* Outside a writer's epoch the two cells are equal. */
static void write_both(void) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    const long next = get_cell(0) + 1;
    put_cell(0, next);
    sched_yield();
    put_cell(1, next);
    MPI_Win_unlock(0, win);
}

static long read_both(bool lock_all, unsigned stay_us) {
    (void)(lock_all ? MPI_Win_lock_all(0, win) : MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win));
    const long first = get_cell(0);
    (void)(stay_us ? usleep(stay_us) : sched_yield());
    CHECK(get_cell(1) == first);
    (void)(lock_all ? MPI_Win_unlock_all(win) : MPI_Win_unlock(0, win));
    return first;
}

SCENARIO(writers_exclude_everyone) {
    // run: window=shared ranks=4
    // run: window=shared ranks=4 hosts=2
    for (int i = 0; i < ROUNDS; i++) {
        write_both();
        read_both(i % 2, 0);
    }
    CHECK(settled(1) == (rank == 0 ? (long)ROUNDS * ranks : 0));
}

/* The barriers hang unless all ranks hold their locks at once. */
SCENARIO(compatible_locks_are_held_together) {
    (void)(rank % 2 ? MPI_Win_lock_all(0, win) : MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win));
    ADD(0);
    MPI_Win_flush(0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    (void)(rank % 2 ? MPI_Win_unlock_all(win) : MPI_Win_unlock(0, win));
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
    ADD(peer);
    MPI_Win_flush(peer, win);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_unlock(peer, win);
    CHECK(settled(0) == (rank == 0 ? ranks + 1 : 1));
}

/* The readers' epochs overlap until the writer has had its turns, so starving it is a hang. */
SCENARIO(readers_do_not_starve_a_writer) {
    for (int i = 0; rank == 0 && i < TURNS; i++) {
        usleep(5000);
        write_both();
    }
    while (read_both(rank == 1, 2000 + 700 * (unsigned)rank) < TURNS)
        continue;
}

SCENARIO(writers_do_not_starve_a_reader) {
    int done = 0;
    MPI_Request request;
    for (int i = 0; rank == 0 && i < TURNS; i++) {
        usleep(1000);
        read_both(i % 2, 0);
    }
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    while (!done) {
        write_both();
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}
