/* Programs that look like a cycle for longer than a diagnosis takes: rank 1 wants the lock of
 * rank 0, which is in a call that names rank 1. But that call can end without more from rank 1. */
#include "hangs/common/waiting.h"

#include <unistd.h>

// expect: note shared-not-shareable at=shared_window repaired across-hosts optional

static void take_the_lock(void) {
    if (rank == 0)
        HOLD(1);
    MPI_Barrier(WORLD);
}

static void pass_the_lock_on(void) {
    if (rank == 0) {
        MPI_Win_unlock(1, win);
    } else if (rank == 1) {
        VISIT(1);
        CHECK(cells[0] == 1);
    }
}

/* Each of these could upset a count of the messages between two ranks. */
static void receive_in_odd_ways(void) {
    long value = 0;
    int cancelled = 0;
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;
    MPI_Irecv(&value, 1, MPI_LONG, 1, 1, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
    MPI_Recv(&value, 1, MPI_LONG, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Probe(1, 0, WORLD, &status);
    MPI_Mprobe(1, 0, WORLD, &message, &status);
    MPI_Mrecv(&value, 1, MPI_LONG, &message, &status);
    MPI_Recv_init(&value, 1, MPI_LONG, 1, 0, WORLD, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, &status);
    }
    MPI_Request_free(&request);
}

SCENARIO(slow_receive_after_odd_ones) {
    // run: window=allocate
    // run: window=shared hosts=2
    take_the_lock();
    if (rank == 0) {
        receive_in_odd_ways();
        long *value = slow_long(0, dawdle_restlessly);
        MPI_Recv(value, 1, MPI_LONG, 1, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK(*value == 1);
    } else {
        MPI_Request request;
        MPI_Send_init(&one, 1, MPI_LONG, 0, 0, WORLD, &request);
        for (int i = 0; i < 5; i++) {
            MPI_Start(&request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        MPI_Request_free(&request);
    }
    pass_the_lock_on();
}

/* A receive that was counted in error would make this one seem to have no send. */
static void receive_slowly(void) {
    if (rank == 0)
        MPI_Recv(slow_long(0, dawdle_restlessly), 1, MPI_LONG, 1, 0, WORLD, MPI_STATUS_IGNORE);
    else
        SEND(0);
    pass_the_lock_on();
}

#if defined(OMPI_MAJOR_VERSION) && OMPI_MAJOR_VERSION >= 5
#define SHIFT(value, to, from, request)                                                            \
    MPI_Isendrecv_replace(value, 1, MPI_LONG, to, 0, from, 0, WORLD, request)
#else
#define SHIFT(value, to, from, request)                                                            \
    MPI_Sendrecv_replace(value, 1, MPI_LONG, to, 0, from, 0, WORLD, MPI_STATUS_IGNORE)
#endif

SCENARIO(slow_receive_after_a_shift) {
    // run: mpi=openmpi
    MPI_Request request = MPI_REQUEST_NULL;
    long value = 0;
    take_the_lock();
    SHIFT(&value, rank == 1 ? 0 : MPI_PROC_NULL, rank == 0 ? 1 : MPI_PROC_NULL, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    receive_slowly();
}

static _Atomic MPI_Request listening = MPI_REQUEST_NULL;

static void listen_or_cancel(int thread) {
    for (int turn = 0; thread == 0 && turn < 2; turn++) {
        long value = 0;
        MPI_Request request;
        MPI_Irecv(&value, 1, MPI_LONG, MPI_ANY_SOURCE, 0, WORLD, &request);
        listening = turn == 1 ? request : MPI_REQUEST_NULL;
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (MPI_Request request = MPI_REQUEST_NULL; thread == 1 && request == MPI_REQUEST_NULL;) {
        request = listening;
        usleep(100000);
        if (request != MPI_REQUEST_NULL)
            MPI_Cancel(&request);
    }
}

THREADED_SCENARIO(slow_receive_after_a_cancelled_wildcard) {
    if (rank == 0)
        run_threads(2, listen_or_cancel);
    else
        SEND(0);
    take_the_lock();
    receive_slowly();
}

SCENARIO(slow_buffered_send) {
    static char room[sizeof(long) + MPI_BSEND_OVERHEAD];
    MPI_Buffer_attach(room, sizeof room);
    take_the_lock();
    if (rank == 0)
        MPI_Bsend(slow_long(1, dawdle_restlessly), 1, MPI_LONG, 1, 0, WORLD);
    pass_the_lock_on();
    if (rank == 1)
        RECEIVE(0);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
}

/* Between hosts, Open MPI 4 returns from rank 1's lock before that is granted. */
SCENARIO(slow_put_under_a_lock_on_oneself) {
    // run: hosts=2 window=create mpi=openmpi
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        SEND(1);
        MPI_Put(slow_long(1, dawdle_restlessly), 1, MPI_LONG, 0, 0, 1, MPI_LONG, win);
        MPI_Win_unlock(0, win);
        SEND(1);
        return;
    }
    RECEIVE(0);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    RECEIVE(0);
    MPI_Win_unlock(0, win);
}

SCENARIO(slow_send_to_a_wildcard_receive) {
    long value = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    take_the_lock();
    if (rank == 0)
        MPI_Ssend(slow_long(1, dawdle_restlessly), 1, MPI_LONG, 1, 0, WORLD);
    else
        MPI_Irecv(&value, 1, MPI_LONG, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    pass_the_lock_on();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(value == rank);
}

static void add_slowly(void *from, void *to, int *count, MPI_Datatype *type) {
    CHECK(*count == 1 && *type == MPI_LONG);
    dawdle_restlessly();
    *(long *)to += *(long *)from;
}

SCENARIO(slow_reduction_that_the_other_rank_has_left) {
    long sum = 0;
    MPI_Op slow_sum;
    MPI_Op_create(add_slowly, true, &slow_sum);
    take_the_lock();
    MPI_Reduce(&one, &sum, 1, MPI_LONG, slow_sum, 0, WORLD);
    CHECK(rank != 0 || sum == 2);
    pass_the_lock_on();
}

SCENARIO(slow_put_before_a_fence) {
    // run: window=create hosts=2
    // skip: mpich5,mvapich4: it gives the protected page to the kernel, and dies when that fails
    MPI_Win_fence(0, win);
    if (rank == 0)
        MPI_Put(slow_long(1, dawdle_restlessly), 1, MPI_LONG, 1, 0, 1, MPI_LONG, win);
    MPI_Win_fence(0, win);
    CHECK(cells[0] == rank);
}

/* The standard lets these two calls wait for rank 1, but the libraries do not. */

SCENARIO(page_fault_in_a_small_send) {
    take_the_lock();
    if (rank == 0)
        MPI_Send(slow_long(1, dawdle), 1, MPI_LONG, 1, 0, WORLD);
    pass_the_lock_on();
    if (rank == 1)
        RECEIVE(0);
}

SCENARIO(page_fault_at_the_root_of_a_broadcast) {
    long value = 0;
    take_the_lock();
    if (rank == 0)
        MPI_Bcast(slow_long(1, dawdle), 1, MPI_LONG, 0, WORLD);
    pass_the_lock_on();
    if (rank == 1)
        MPI_Bcast(&value, 1, MPI_LONG, 0, WORLD);
    CHECK(value == rank);
}

/* In the rest, rank 0 really waits for rank 2. */
static void send_late_from_rank_2(void) {
    if (rank == 2) {
        dawdle();
        SEND(0);
    }
}

SCENARIO(waitall_with_requests_that_need_no_partner) {
    // run: ranks=3
    take_the_lock();
    send_late_from_rank_2();
    if (rank == 0) {
        long values[3];
        MPI_Request requests[4];
        MPI_Status statuses[4];
        MPI_Isend(&one, 1, MPI_LONG, 1, 0, WORLD, &requests[0]); /* Both libraries buffer it. */
        MPI_Irecv(&values[0], 1, MPI_LONG, 1, 0, WORLD, &requests[1]);
        MPI_Cancel(&requests[1]);
        MPI_Recv_init(&values[1], 1, MPI_LONG, 1, 0, WORLD, &requests[2]); /* Never started. */
        MPI_Irecv(&values[2], 1, MPI_LONG, 2, 0, WORLD, &requests[3]);
        MPI_Waitall(4, requests, statuses);
        MPI_Request_free(&requests[2]);
    }
    pass_the_lock_on();
    if (rank == 1)
        RECEIVE(0);
}

SCENARIO(receive_from_anyone) {
    // run: ranks=3 hosts=3
    take_the_lock();
    send_late_from_rank_2();
    if (rank == 0)
        RECEIVE(MPI_ANY_SOURCE);
    pass_the_lock_on();
}

SCENARIO(waitany_with_one_request_that_can_end) {
    // run: ranks=3 window=shared
    long values[2];
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    take_the_lock();
    send_late_from_rank_2();
    if (rank == 0) {
        int index = 0;
        MPI_Irecv(&values[0], 1, MPI_LONG, 1, 0, WORLD, &requests[0]);
        MPI_Irecv(&values[1], 1, MPI_LONG, 2, 0, WORLD, &requests[1]);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        CHECK(index == 1);
    }
    pass_the_lock_on();
    if (rank == 1)
        SEND(0);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}
