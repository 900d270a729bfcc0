/* Legal uses of messages that the clocks of the races level must neither hold up nor confuse. */
// run: checks=races
#include "soak/common/load.h"

#include <time.h>

/* Rank 0's is complete at once, since it has no data. Rank 1 has yet to start. */
SCENARIO(test_of_a_collective_never_waits_for_a_late_rank) {
    const int none[2] = {0};
    long unused[2] = {0};
    MPI_Request request;
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_LONG, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Ialltoallv(&unused[0], none, none, MPI_LONG, &unused[1], none, none, MPI_LONG, WORLD,
                   &request);
    if (rank == 0) {
        for (int i = 0, is_done = false; i < 100 && !is_done; i++)
            MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_LONG, 1, 0, WORLD);
    }
    CHECK(MPI_Wait(&request, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}

/* The processor time for each message, with that many waiting. */
static double drain(long count) {
    for (long i = 0; rank == 0 && i < count; i++)
        MPI_Send(&i, 1, MPI_LONG, 1, 0, WORLD);
    MPI_Barrier(WORLD);
    clock_t start = clock();
    for (long i = 0, got = -1; rank == 1 && i < count; i++) {
        MPI_Recv(&got, 1, MPI_LONG, 0, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(got == i);
    }
    return (double)(clock() - start) / CLOCKS_PER_SEC / (double)count;
}

THREADED_SCENARIO(backlog_takes_linear_time) {
    CHECK(drain(scaled(60000, 300000)) < 20e-6);
}

enum { LARGE = 1 << 13, TAG_TOKEN = 1, TAG_BULK };

static void pass_the_turn(long rounds) {
    for (long round = 0; round < rounds; round++) {
        MPI_Request request;
        if (round % 2 != rank) {
            MPI_Irecv(NULL, 0, MPI_LONG, peer, TAG_TOKEN, WORLD, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            continue;
        }
        MPI_Put(&one, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        MPI_Win_flush(0, win);
        MPI_Send(NULL, 0, MPI_LONG, peer, TAG_TOKEN, WORLD);
    }
}

static void use_requests(int thread) {
    static _Thread_local long out[LARGE], in[LARGE];
    const long rounds = scaled(1500, 50000);
    if (thread == 0)
        pass_the_turn(rounds);
    for (long round = 0; thread > 0 && round < 4 * rounds; round++) {
        MPI_Request request;
        out[0] = round;
        MPI_Isend(out, LARGE, MPI_LONG, 0, thread, MPI_COMM_SELF, &request);
        MPI_Recv(in, LARGE, MPI_LONG, 0, thread, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK(in[0] == round);
    }
}

/* A send may get the handle of a receive whose thread has not come out of its wait yet. */
THREADED_SCENARIO(request_handles_pass_between_threads) {
    MPI_Win_lock_all(0, win);
    run_threads(4, use_requests);
    MPI_Win_unlock_all(win);
}
