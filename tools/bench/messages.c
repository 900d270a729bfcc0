/* Times point-to-point and collective calls, in nanoseconds for one round of each case.
 *
 *   messages single|multiple
 *
 * Ranks that have no part in a case sleep. */
#include "rounds.h"

#include <stdio.h>
#include <string.h>

enum { TAG = 7, WARM_UP_ROUNDS = 2 };

static int rank;
static long sent = 1;
static long received;

static void send_to(const struct side *mpi, int other) {
    mpi->Send(&sent, 1, MPI_LONG, other, TAG, MPI_COMM_WORLD);
}

static void receive_from(const struct side *mpi, int other) {
    mpi->Recv(&received, 1, MPI_LONG, other, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void swap_with(const struct side *mpi, int other) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    mpi->Irecv(&received, 1, MPI_LONG, other, TAG, MPI_COMM_WORLD, &requests[0]);
    mpi->Isend(&sent, 1, MPI_LONG, other, TAG, MPI_COMM_WORLD, &requests[1]);
    mpi->Waitall(2, requests, statuses);
}

/* A send to oneself may block until its receive is posted. */
static void send_to_self(const struct side *mpi) {
    MPI_Request request;
    mpi->Irecv(&received, 1, MPI_LONG, rank, TAG, MPI_COMM_WORLD, &request);
    send_to(mpi, rank);
    mpi->Wait(&request, MPI_STATUS_IGNORE);
}

static void ping_pong(const struct side *mpi) {
    if (rank == 0)
        send_to(mpi, 1);
    receive_from(mpi, 1 - rank);
    if (rank == 1)
        send_to(mpi, 0);
}

#define CASE(name, body)                                                                           \
    static void name(const struct side *mpi, long rounds) {                                        \
        for (long round = 0; round < rounds; round++) {                                            \
            body;                                                                                  \
        }                                                                                          \
    }

CASE(send_self, send_to_self(mpi))
CASE(send_pair, ping_pong(mpi))
CASE(isend_self, swap_with(mpi, rank))
CASE(isend_pair, swap_with(mpi, 1 - rank))
CASE(barrier_self, mpi->Barrier(MPI_COMM_SELF))
CASE(barrier_world, mpi->Barrier(MPI_COMM_WORLD))
CASE(allreduce_self, mpi->Allreduce(&sent, &received, 1, MPI_LONG, MPI_SUM, MPI_COMM_SELF))
CASE(allreduce_world, mpi->Allreduce(&sent, &received, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD))

enum group { ALONE, PAIR, EVERYONE, GROUPS };

static const struct timed_case {
    const char *name;
    void (*run)(const struct side *mpi, long rounds);
    enum group participants;
} cases[] = {
    {"send-self", send_self, ALONE},
    {"isend-self", isend_self, ALONE},
    {"barrier-self", barrier_self, ALONE},
    {"allreduce-self", allreduce_self, ALONE},
    {"send", send_pair, PAIR},
    {"isend", isend_pair, PAIR},
    {"barrier", barrier_world, EVERYONE},
    {"allreduce", allreduce_world, EVERYONE},
};

static const struct timed_case *timed;

static double seconds_for(const struct side *mpi, long rounds) {
    timed->run(mpi, WARM_UP_ROUNDS);
    double start = MPI_Wtime();
    timed->run(mpi, rounds);
    return MPI_Wtime() - start;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: messages single|multiple\n", stderr);
        return 2;
    }
    find_sides();
    int level = strcmp(argv[1], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int sizes[GROUPS] = {[ALONE] = 1, [PAIR] = 2};
    MPI_Init_thread(NULL, NULL, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &sizes[EVERYONE]);
    MPI_Comm comms[GROUPS];
    for (int group = 0; group < GROUPS; group++)
        comms[group] = first_ranks(sizes[group]);
    /* As in a program that uses RMA, whose waits rmaguard has to follow. */
    void *base = NULL;
    MPI_Win_allocate(64, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &guarded.win);
    for (timed = cases; timed < cases + sizeof cases / sizeof cases[0]; timed++)
        measure_rounds(timed->name, comms[timed->participants], sizes[timed->participants],
                       seconds_for);
    MPI_Win_free(&guarded.win);
    MPI_Finalize();
    return 0;
}
