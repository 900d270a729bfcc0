#include "rounds.h"

#include <unistd.h>

enum { NAP_MICROSECONDS = 100000 };
/* Ranks that share a core need a longer sample, so that each has many turns in it. */
static const double least_seconds_per_rank = 0.0005;

static double (*time_rounds)(const struct side *mpi, long rounds);
static MPI_Comm in_step;
static long rounds_on_side[2];

static int world_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

MPI_Comm first_ranks(int ranks) {
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() < ranks ? 0 : MPI_UNDEFINED, 0, &comm);
    return comm;
}

static double sample(const struct side *mpi) {
    int ranks = 0;
    MPI_Comm_size(in_step, &ranks);
    for (long *rounds = &rounds_on_side[mpi == &guarded];; *rounds *= 2) {
        double seconds = time_rounds(mpi, *rounds);
        MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, in_step);
        if (seconds >= least_seconds_per_rank * ranks)
            return seconds / (double)*rounds * 1e9;
    }
}

static void await_everyone(int awake) {
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; !done && world_rank() >= awake; usleep(NAP_MICROSECONDS))
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

void measure_rounds(const char *name, MPI_Comm timers, int awake,
                    double (*seconds_for)(const struct side *mpi, long rounds)) {
    time_rounds = seconds_for;
    in_step = timers;
    rounds_on_side[0] = rounds_on_side[1] = 1;
    if (timers != MPI_COMM_NULL)
        compare_sides(world_rank() == 0 ? name : NULL, sample);
    await_everyone(awake);
}
