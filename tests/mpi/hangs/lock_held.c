/* A rank holds a lock while it waits, in some other way, for a rank that wants the lock. */
#include "hangs/common/waiting.h"

// expect: error deadlock anywhere
// expect: note shared-not-shareable at=shared_window repaired across-hosts optional

SCENARIO(across_a_barrier) {
    // run: deadlock
    // run: deadlock window=shared hosts=2
    if (rank == 0)
        HOLD(0); // stuck: holder 0
    MPI_Barrier(WORLD);
    if (rank == 1)
        VISIT(0);       // stuck: wait 1
    MPI_Barrier(WORLD); // stuck: wait 0
}

SCENARIO(across_a_receive_from_anyone) {
    // run: deadlock window=create
    if (rank == 0)
        HOLD(1); // stuck: holder 0
    MPI_Barrier(WORLD);
    if (rank == 0)
        RECEIVE(MPI_ANY_SOURCE); // stuck: wait 0
    else
        VISIT(1); // stuck: wait 1
}

SCENARIO(across_freeing_another_window) {
    // run: deadlock window=shared
    MPI_Win other = win;
    open_window("allocate");
    if (rank == 0)
        HOLD(0); // stuck: holder 0
    MPI_Barrier(WORLD);
    if (rank == 1)
        VISIT(0);         // stuck: wait 1
    MPI_Win_free(&other); // stuck: wait 0
}

SCENARIO(across_finalize) {
    // run: deadlock
    // run: deadlock window=shared
    if (rank == 0)
        HOLD(1); // stuck: holder 0
    MPI_Barrier(WORLD);
    if (rank == 1)
        VISIT(1); // stuck: wait 1
    // expect: error finalize-pending
    MPI_Finalize(); // stuck: wait 0
}

/* In these chains each rank waits for the next in a way of its own, and the last wants the lock of
 * the first. If one of the waits is not followed, there is no cycle. */

SCENARIO(chain_of_messages) {
    // run: deadlock ranks=7
    // skip: intel2021: it buffers a send of 8 MiB
    static long large[1 << 20];
    long value = 0;
    MPI_Message message;
    if (rank == 0)
        HOLD(0); // stuck: holder 0
    MPI_Barrier(WORLD);
    if (rank == 0)
        RECEIVE(peer); // stuck: wait 0
    else if (rank == 1)
        MPI_Ssend(&one, 1, MPI_LONG, peer, 1, WORLD); // stuck: wait 1
    else if (rank == 2)
        MPI_Send(large, 1 << 20, MPI_LONG, peer, 2, WORLD); // stuck: wait 2
    else if (rank == 3)
        MPI_Probe(peer, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE); // stuck: wait 3
    else if (rank == 4)
        MPI_Mprobe(peer, 4, WORLD, &message, MPI_STATUS_IGNORE); // stuck: wait 4
    else if (rank == 5)
        // stuck: wait 5
        MPI_Sendrecv(&one, 1, MPI_LONG, peer, 5, &value, 1, MPI_LONG, peer, 5, WORLD,
                     MPI_STATUS_IGNORE);
    else
        VISIT(0); // stuck: wait 6
}

SCENARIO(chain_of_requests) {
    // run: deadlock ranks=6 hosts=2 round-robin
    long values[2];
    int index = 0, indices[2];
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    if (rank == 0)
        HOLD(0); // stuck: holder 0
    MPI_Barrier(WORLD);
    if (rank < 3)
        MPI_Irecv(&values[1], 1, MPI_LONG, peer, 0, WORLD, &requests[1]);
    if (rank == 0) {
        MPI_Wait(&requests[1], statuses); // stuck: wait 0
    } else if (rank == 1) {
        MPI_Irecv(&values[0], 1, MPI_LONG, peer, 1, WORLD, &requests[0]);
        MPI_Waitall(2, requests, statuses); // stuck: wait 1
    } else if (rank == 2) {
        MPI_Waitany(2, requests, &index, statuses); // stuck: wait 2
    } else if (rank == 3) {
        MPI_Issend(&one, 1, MPI_LONG, peer, 3, WORLD, &requests[0]);
        MPI_Waitsome(2, requests, &index, indices, statuses); // stuck: wait 3
    } else if (rank == 4) {
        MPI_Recv_init(&values[0], 1, MPI_LONG, peer, 4, WORLD, &requests[0]);
        MPI_Start(&requests[0]);
        MPI_Wait(&requests[0], statuses); // stuck: wait 4
    } else {
        VISIT(0); // stuck: wait 5
    }
}

/* Each pair numbers its ranks backwards, so no rank has its number in the world. */
SCENARIO(chain_of_collectives_on_pairs) {
    // run: deadlock ranks=8 hosts=2 window=shared
    long values[2] = {0};
    MPI_Comm with_next = MPI_COMM_NULL, copy;
    MPI_Request request;
    for (int first = 0; first + 1 < ranks; first++) {
        MPI_Comm pair = pair_of(first + 1, first);
        if (rank == first)
            with_next = pair;
    }
    if (rank == 0)
        HOLD(0); // stuck: holder 0
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Allreduce(&one, values, 1, MPI_LONG, MPI_SUM, with_next); // stuck: wait 0
    } else if (rank == 1) {
        MPI_Bcast(values, 1, MPI_LONG, 0, with_next); // stuck: wait 1
    } else if (rank == 2) {
        MPI_Gather(&one, 1, MPI_LONG, values, 1, MPI_LONG, 1, with_next); // stuck: wait 2
    } else if (rank == 3) {
        MPI_Ibarrier(with_next, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); // stuck: wait 3
    } else if (rank == 4) {
        MPI_Comm_dup(with_next, &copy); // stuck: wait 4
    } else if (rank == 5) {
        MPI_Recv(values, 1, MPI_LONG, MPI_ANY_SOURCE, 0, with_next, // stuck: wait 5
                 MPI_STATUS_IGNORE);
    } else if (rank == 6) {
        MPI_Win_allocate(8, 8, MPI_INFO_NULL, with_next, &cells, &win); // stuck: wait 6
    } else {
        VISIT(0); // stuck: wait 7
    }
}
