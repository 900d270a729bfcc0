/* Times one PSCW epoch in which each rank of a ring puts to both its neighbours, in nanoseconds.
 *
 *   ring allocate|shared RING_RANKS checked|nocheck...
 *
 * The windows span the whole job. Ranks outside the ring sleep. */
#include "rounds.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW_BYTES = 64, WARM_UP_ROUNDS = 2 };

static MPI_Win native_windows[2];
static MPI_Win guarded_windows[2];
static MPI_Comm ring;
static MPI_Group neighbours;
static int left, right;

static const MPI_Win *windows_of(const struct side *mpi) {
    return mpi == &guarded ? guarded_windows : native_windows;
}

static void exchange(const struct side *mpi, int assertion, MPI_Win win) {
    static const long one = 1;
    mpi->Win_start(neighbours, assertion, win);
    mpi->Put(&one, 1, MPI_LONG, left, 0, 1, MPI_LONG, win);
    mpi->Put(&one, 1, MPI_LONG, right, 1, 1, MPI_LONG, win);
    mpi->Win_complete(win);
    mpi->Win_wait(win);
}

static double checked_epochs(const struct side *mpi, long rounds) {
    MPI_Win win = windows_of(mpi)[0];
    double start = 0;
    MPI_Barrier(ring);
    for (long round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
        if (round == WARM_UP_ROUNDS)
            start = MPI_Wtime();
        mpi->Win_post(neighbours, 0, win);
        exchange(mpi, 0, win);
    }
    return MPI_Wtime() - start;
}

/* Two windows take turns, and each is posted one round ahead. The wait on one then proves that the
 * neighbours have posted the other, so no message dilutes the time. */
static double unchecked_epochs(const struct side *mpi, long rounds) {
    const MPI_Win *windows = windows_of(mpi);
    double start = 0;
    mpi->Win_post(neighbours, MPI_MODE_NOCHECK, windows[0]);
    MPI_Barrier(ring);
    for (long round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
        if (round == WARM_UP_ROUNDS)
            start = MPI_Wtime();
        mpi->Win_post(neighbours, MPI_MODE_NOCHECK, windows[(round + 1) % 2]);
        exchange(mpi, MPI_MODE_NOCHECK, windows[round % 2]);
    }
    double seconds = MPI_Wtime() - start;
    exchange(mpi, MPI_MODE_NOCHECK, windows[(WARM_UP_ROUNDS + rounds) % 2]);
    return seconds;
}

static void join_ring(int ranks) {
    int rank = 0;
    MPI_Group world;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    ring = first_ranks(ranks);
    left = (rank + ranks - 1) % ranks;
    right = (rank + 1) % ranks;
    MPI_Group_incl(world, left == right ? 1 : 2, (int[]){left, right}, &neighbours);
    MPI_Group_free(&world);
}

static void make_windows(bool shared, MPI_Win *ours, MPI_Win *theirs) {
    void *base = NULL;
    if (shared) {
        MPI_Win_allocate_shared(WINDOW_BYTES, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, ours);
        native.Win_allocate_shared(WINDOW_BYTES, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, theirs);
    } else {
        MPI_Win_allocate(WINDOW_BYTES, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, ours);
        *theirs = *ours;
    }
}

int main(int argc, char **argv) {
    const int ring_ranks = argc > 3 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (ring_ranks < 2) {
        fputs("usage: ring allocate|shared RING_RANKS checked|nocheck...\n", stderr);
        return 2;
    }
    find_sides();
    MPI_Init(NULL, NULL);
    join_ring(ring_ranks);
    for (int i = 0; i < 2; i++)
        make_windows(strcmp(argv[1], "shared") == 0, &guarded_windows[i], &native_windows[i]);
    for (int i = 3; i < argc; i++)
        measure_rounds(argv[i], ring, ring_ranks,
                       strcmp(argv[i], "nocheck") == 0 ? unchecked_epochs : checked_epochs);
    for (int i = 0; i < 2; i++) {
        if (native_windows[i] != guarded_windows[i])
            native.Win_free(&native_windows[i]);
        MPI_Win_free(&guarded_windows[i]);
    }
    MPI_Finalize();
    return 0;
}
