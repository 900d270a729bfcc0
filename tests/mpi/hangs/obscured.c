/* Plain deadlocks, after or beside something that could make the proof lose track. */
#include "hangs/common/completing.h"
#include "hangs/common/waiting.h"

#include <unistd.h>

// expect: error deadlock anywhere

enum { FEW = 3, MANY = 100 };

static void check_status(const MPI_Status *status, int tag) {
    int length = 0;
    MPI_Get_count(status, MPI_LONG, &length);
    CHECK(status->MPI_SOURCE == 1 && status->MPI_TAG == tag && length == 1);
}

static void receive(enum form form, int count, MPI_Status *statuses) {
    long values[MANY] = {0};
    int indices[MANY];
    MPI_Request requests[MANY];
    for (int i = 0; i < count; i++)
        MPI_Irecv(&values[i], 1, MPI_LONG, i % 2 ? 1 : MPI_ANY_SOURCE, i, WORLD, &requests[i]);
    for (int total = 0, done = 0; total < count; total += done) {
        done = complete(form, count, requests, total, indices, statuses);
        for (int i = 0; i < done; i++) {
            CHECK(values[indices[i]] == 1 && requests[indices[i]] == MPI_REQUEST_NULL);
            if (statuses)
                check_status(&statuses[i], indices[i]);
        }
    }
}

static void exchange(enum form form, int count, MPI_Status *statuses) {
    if (rank == 0)
        receive(form, count, statuses);
    for (int tag = count - 1; rank == 1 && tag >= 0; tag--)
        MPI_Send(&one, 1, MPI_LONG, 0, tag, WORLD);
}

/* To count such a message rmaguard reads its status, which the program must still get. One that was
 * not counted would hide the deadlock. */
SCENARIO(after_wildcard_receives) {
    // run: deadlock
    // run: deadlock hosts=2
    // skip: mpich5,mvapich4 hosts=2: one of these receives never completes
    MPI_Status statuses[MANY];
    for (enum form form = WAIT; form < FORMS; form++) {
        exchange(form, FEW, statuses);
        exchange(form, MANY, statuses);
        exchange(form, FEW, NULL);
        exchange(form, MANY, NULL);
    }
    if (rank == 0)
        RECEIVE(1);        // stuck: wait 0
    MPI_Win_fence(0, win); // stuck: wait 1
}

SCENARIO(in_a_neighbourhood_collective) {
    // run: deadlock
    long values[2];
    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, &ranks, (int[]){true}, false, &ring);
    if (rank == 0)
        MPI_Neighbor_allgather(&one, 1, MPI_LONG, values, 1, MPI_LONG, ring); // stuck: wait 0
    MPI_Win_fence(0, win);                                                    // stuck: wait 1
}

SCENARIO(on_a_communicator_from_idup) {
    // run: deadlock
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_idup(WORLD, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0)
        MPI_Barrier(copy); // stuck: wait 0
    MPI_Win_fence(0, win); // stuck: wait 1
}

/* The idle windows are each rank's own, since collective calls are slow between ranks that nap. */
SCENARIO(after_many_windows) {
    // run: deadlock window=none
    MPI_Win idle;
    for (int i = 0; i < 700; i++)
        MPI_Win_allocate(8, 8, MPI_INFO_NULL, MPI_COMM_SELF, &cells, &idle);
    open_window("allocate");
    if (rank == 0)
        MPI_Barrier(WORLD); // stuck: wait 0
    MPI_Win_fence(0, win);  // stuck: wait 1
}

/* More than the table that finds them without a lock can hold. MPICH has too few context ids. */
SCENARIO(among_many_communicators) {
    // run: deadlock mpi=openmpi
    MPI_Comm copy;
    for (int i = 0; i < 3500; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_dup(WORLD, &copy);
    if (rank == 0)
        MPI_Recv(&(long){0}, 1, MPI_LONG, 1, 0, copy, MPI_STATUS_IGNORE); // stuck: wait 0
    MPI_Win_fence(0, win);                                                // stuck: wait 1
}

SCENARIO(in_the_last_of_many_requests) {
    // run: deadlock
    enum { SENDS = 20000 };
    static MPI_Request requests[SENDS + 1];
    static MPI_Status statuses[SENDS + 1];
    for (int i = 0; rank == 0 && i < SENDS; i++)
        MPI_Isend(&one, 1, MPI_LONG, MPI_PROC_NULL, 0, WORLD, &requests[i]);
    if (rank == 0) {
        long value = 0;
        MPI_Irecv(&value, 1, MPI_LONG, 1, 0, WORLD, &requests[SENDS]);
        MPI_Waitall(SENDS + 1, requests, statuses); // stuck: wait 0
    }
    MPI_Win_fence(0, win); // stuck: wait 1
}

/* Rank 0 stalls again and again, each time too briefly to finish judging the others. */
SCENARIO(beside_a_rank_that_often_stalls) {
    // run: deadlock ranks=4 window=none
    MPI_Comm pair;
    MPI_Comm_split(WORLD, rank / 2, 0, &pair);
    for (int turn = 0; turn < 2; turn++) { /* Open MPI would give both windows' files one name. */
        if (rank / 2 == turn)
            MPI_Win_allocate(8, 8, MPI_INFO_NULL, pair, &cells, &win);
        MPI_Barrier(WORLD);
    }
    while (rank < 2) {
        if (rank == 1)
            usleep(1800000);
        MPI_Barrier(pair);
    }
    if (rank == 2)
        MPI_Barrier(pair); // stuck: wait 2
    MPI_Win_fence(0, win); // stuck: wait 3
}
