/* The buffers of messages and collective calls are accesses. */
#include "races/common.h"
#include "support/threads.h"

// run: checks=races
// run: checks=races hosts=2

enum { TAG = 7, HALF = BLOCK / 2 };

static long buffer[4 * BLOCK];

#define WRITE_FROM(from, target, cell)                                                             \
    MPI_Put(from, BLOCK, MPI_LONG, target, cell, BLOCK, MPI_LONG, win)
#define SEND(from, count) MPI_Send(from, count, MPI_LONG, peer, TAG, WORLD)
#define RECEIVE(into, count) MPI_Recv(into, count, MPI_LONG, peer, TAG, WORLD, MPI_STATUS_IGNORE)

SCENARIO(a_result_is_passed_on_too_early) {
    MPI_Win_lock_all(0, win);
    READ_INTO(buffer, peer, 0); // site: get
    // expect: error result-buffer-accessed with=get message="send buffer of MPI_Send"
    ON(0, SEND(buffer, 1));
    ON(1, RECEIVE(got, 1));
    // expect: error result-buffer-accessed with=get ranks=0,1
    MPI_Allreduce(buffer + 1, got, 1, MPI_LONG, MPI_SUM, WORLD);
    MPI_Win_flush(peer, win);
    MPI_Allreduce(MPI_IN_PLACE, buffer, BLOCK, MPI_LONG, MPI_SUM, WORLD);
    MPI_Win_unlock_all(win);
}

SCENARIO(an_origin_buffer_receives) {
    MPI_Win_fence(0, win);
    WRITE_FROM(buffer + BLOCK, peer, 0); // site: put
    ON(0, SEND(buffer + BLOCK, BLOCK));
    ON(1, RECEIVE(buffer, 2 * BLOCK)); /* The message ends before the put's buffer. */
    ON(0, SEND(ones, BLOCK));
    // expect: error origin-buffer-modified with=put ranks=1 message="receive buffer of MPI_Recv"
    ON(1, RECEIVE(buffer + BLOCK, BLOCK));
    MPI_Win_fence(0, win);
}

SCENARIO(one_buffer_meets_two_messages) {
    MPI_Request request;
    MPI_Win_fence(0, win);
    MPI_Irecv(buffer, 1, MPI_LONG, peer, TAG, WORLD, &request); // site: receive
    // site: get
    READ_INTO(buffer, peer, 0); // expect: error result-buffer-accessed with=receive
    SEND(ones, 1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    // expect: error result-buffer-accessed with=get
    MPI_Allreduce(buffer + 1, got, 1, MPI_LONG, MPI_SUM, WORLD);
    MPI_Win_fence(0, win);
}

SCENARIO(an_operation_uses_a_pending_message) {
    MPI_Request requests[2];
    MPI_Win_lock_all(0, win);
    MPI_Irecv(buffer, BLOCK, MPI_LONG, peer, TAG, WORLD, &requests[0]); // site: receive
    MPI_Isend(got, BLOCK, MPI_LONG, peer, TAG, WORLD, &requests[1]);    // site: send
    WRITE_FROM(got, peer, 8);
    MPI_Win_flush(peer, win);
    // expect: error origin-buffer-modified with=receive hint="MPI_Irecv uses its buffer"
    WRITE_FROM(buffer, peer, 0);
    MPI_Win_flush(peer, win);
    READ_INTO(got, peer, 0); // expect: error result-buffer-accessed with=send
    MPI_Win_flush(peer, win);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
    WRITE_FROM(buffer, peer, 0);
    READ_INTO(got, peer, 8);
    MPI_Win_unlock_all(win);
}

SCENARIO(a_persistent_receive_is_pending_from_each_start) {
    MPI_Request request;
    MPI_Recv_init(buffer, BLOCK, MPI_LONG, peer, TAG, WORLD, &request);
    MPI_Win_lock_all(0, win);
    for (int turn = 0; turn < 2; turn++) {
        WRITE_FROM(buffer, peer, 0);
        MPI_Win_flush(peer, win);
        MPI_Start(&request); // site: start
        // expect: error origin-buffer-modified with=start count=2
        (void)(turn == 1 && WRITE_FROM(buffer, peer, 8));
        MPI_Win_flush(peer, win);
        SEND(ones, BLOCK);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Win_unlock_all(win);
    MPI_Request_free(&request);
}

SCENARIO(a_receive_into_bytes_that_are_being_put) {
    MPI_Win_lock_all(0, win);
    ON(1, WRITE(0, 0)); // site: put
    ON(1, SEND(ones, BLOCK));
    // expect: error race-local with=put hint="complete it with MPI_Win_flush"
    ON(0, RECEIVE(cells, BLOCK));
    settle();
    TURN(1);
    ON(1, SEND(ones, BLOCK));
    ON(0, RECEIVE(cells, BLOCK));
    ON(0, SEND(cells, BLOCK));
    ON(1, RECEIVE(got, BLOCK));
    TURN(1);
    MPI_Win_unlock_all(win);
}

SCENARIO(a_pending_receive_lasts_through_barriers) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win_lock_all(0, win);
    // expect: error race-local with=put hint="until a wait or a test"
    ON(0, MPI_Irecv(cells, BLOCK, MPI_LONG, 1, TAG, WORLD, &request));
    MPI_Barrier(WORLD);
    TURN(1); // site: put
    MPI_Barrier(WORLD);
    MPI_Barrier(WORLD);
    ON(1, SEND(ones, BLOCK));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    TURN(1);
    MPI_Win_unlock_all(win);
}

SCENARIO(only_the_bytes_of_a_derived_type_count) {
    MPI_Datatype spaced;
    MPI_Request request;
    MPI_Type_vector(2, BLOCK, -2 * BLOCK, MPI_LONG, &spaced);
    MPI_Type_commit(&spaced);
    MPI_Win_lock_all(0, win);
    MPI_Irecv(buffer + 2L * BLOCK, 1, spaced, peer, TAG, WORLD, &request); // site: receive
    MPI_Type_free(&spaced);
    READ_INTO(buffer + BLOCK, peer, 0);
    MPI_Win_flush(peer, win);
    READ_INTO(buffer + BLOCK + 1, peer, 0); // expect: error result-buffer-accessed with=receive
    MPI_Win_unlock_all(win);
    SEND(ones, 2 * BLOCK);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The reply shows that the send has ended. */
SCENARIO(a_freed_request_is_not_pending) {
    MPI_Request requests[2];
    MPI_Isend(buffer, BLOCK, MPI_LONG, peer, TAG, WORLD, &requests[0]);
    requests[1] = requests[0];
    MPI_Request_free(&requests[1]);
    RECEIVE(got, BLOCK);
    MPI_Barrier(WORLD);
    MPI_Sendrecv_replace(buffer, BLOCK, MPI_LONG, peer, TAG, peer, TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_lock_all(0, win);
    READ_INTO(buffer, peer, 0);
    MPI_Sendrecv(buffer, BLOCK, MPI_LONG, MPI_PROC_NULL, TAG, buffer, BLOCK, MPI_LONG,
                 MPI_PROC_NULL, TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
}

/* Each call is made with a get pending into `buffer`'s second block, on rank 0 alone. */
#define WITH_GET(call) (ON(0, READ_INTO(buffer + BLOCK, 1, 0)), (void)(call), MPI_Win_flush(1, win))
#define BLOCKS BLOCK, MPI_LONG
#define NEXT (buffer + BLOCK)

static const int counts[] = {BLOCK, BLOCK};
static const int around[] = {0, 2 * BLOCK};
static const int across[] = {2 * BLOCK, HALF};

SCENARIO(collective_calls_that_leave_the_buffer_alone) {
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, &ranks, &(int){0}, 0, &line);
    MPI_Win_lock_all(0, win);
    WITH_GET(MPI_Gather(ones, BLOCKS, buffer, BLOCKS, 1, WORLD));
    WITH_GET(MPI_Gather(rank ? ones : MPI_IN_PLACE, BLOCKS, NEXT, BLOCKS, 0, WORLD));
    WITH_GET(MPI_Scatter(buffer, BLOCKS, got, BLOCKS, 1, WORLD));
    WITH_GET(MPI_Allgatherv(ones, BLOCKS, buffer, counts, around, MPI_LONG, WORLD));
    WITH_GET(MPI_Alltoallv(buffer, counts, around, MPI_LONG, got, counts, around, MPI_LONG, WORLD));
    WITH_GET(MPI_Reduce(ones, NEXT, BLOCKS, MPI_SUM, 1, WORLD));
    WITH_GET(MPI_Exscan(ones, NEXT, BLOCKS, MPI_SUM, WORLD));
    WITH_GET(MPI_Reduce_scatter(ones, buffer, counts, MPI_LONG, MPI_SUM, WORLD));
    WITH_GET(MPI_Bcast(NEXT, 0, MPI_LONG, 1, WORLD));
    WITH_GET(MPI_Neighbor_allgather(ones, BLOCKS, NEXT, BLOCKS, line));
    MPI_Win_unlock_all(win);
    MPI_Comm_free(&line);
}

SCENARIO(collective_calls_that_use_the_buffer) {
    const MPI_Datatype types[] = {MPI_LONG, MPI_LONG};
    const int bytes[] = {0, BLOCK * sizeof(long)};
    MPI_Comm line;
    MPI_Request request;
    MPI_Cart_create(WORLD, 1, &ranks, &(int){0}, 0, &line);
    MPI_Win_lock_all(0, win);
    // expect: error result-buffer-accessed message="receive buffer of MPI_Gather"
    WITH_GET(MPI_Gather(ones, BLOCKS, buffer, BLOCKS, 0, WORLD));
    // expect: error result-buffer-accessed message="send buffer of MPI_Scatter"
    WITH_GET(MPI_Scatter(buffer, BLOCKS, got, BLOCKS, 0, WORLD));
    // expect: error result-buffer-accessed message="send buffer of MPI_Allgather"
    WITH_GET(MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, NEXT, BLOCKS, WORLD));
    // expect: error result-buffer-accessed message="16 bytes"
    WITH_GET(MPI_Allgatherv(ones, BLOCKS, buffer, counts, across, MPI_LONG, WORLD));
    // expect: error result-buffer-accessed
    WITH_GET(MPI_Alltoallw(ones, counts, bytes, types, buffer, counts, bytes, types, WORLD));
    // expect: error result-buffer-accessed message="send buffer of MPI_Reduce_scatter_block"
    WITH_GET(MPI_Reduce_scatter_block(MPI_IN_PLACE, buffer, BLOCKS, MPI_SUM, WORLD));
    // expect: error result-buffer-accessed message="receive buffer of MPI_Ibcast"
    WITH_GET((MPI_Ibcast(NEXT, BLOCKS, 1, WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE)));
    // expect: error result-buffer-accessed
    WITH_GET(MPI_Neighbor_allgather(ones, BLOCKS, buffer, BLOCKS, line));
    MPI_Win_unlock_all(win);
    MPI_Comm_free(&line);
}

SCENARIO(a_broadcast_into_a_window_orders_nothing_after_it) {
    MPI_Win_lock_all(0, win);
    MPI_Bcast(cells, BLOCKS, 1, WORLD); // expect: error race-local with=get
    ON(1, READ(0, 0));                  // site: get
    ON(0, READ(1, 0));
    settle();
    MPI_Allreduce(MPI_IN_PLACE, cells, BLOCKS, MPI_SUM, WORLD);
    MPI_Barrier(WORLD);
    READ(peer, 0);
    MPI_Win_unlock_all(win);
}

/* Sends that are complete at once may have one handle. */
SCENARIO(requests_change_places) {
    MPI_Request requests[2];
    MPI_Isend(buffer, 1, MPI_LONG, peer, TAG, WORLD, &requests[0]);
    MPI_Isend(NEXT, 1, MPI_LONG, peer, TAG, WORLD, &requests[1]);
    MPI_Request first = requests[0];
    requests[0] = requests[1];
    requests[1] = first;
    RECEIVE(got, 1);
    RECEIVE(got, 1);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Win_lock_all(0, win);
    READ_INTO(NEXT, peer, 0);
    MPI_Win_unlock_all(win);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
}

SCENARIO(a_send_from_a_window_has_its_request_freed) {
    MPI_Request request;
    MPI_Win_fence(0, win);
    ON(1, WRITE(0, 0)); // site: put
    // expect: error race-local with=put
    ON(0, (MPI_Isend(cells, BLOCK, MPI_LONG, 1, TAG, WORLD, &request), MPI_Request_free(&request)));
    ON(1, RECEIVE(buffer, BLOCK));
    MPI_Win_fence(0, win);
}

SCENARIO(a_receive_outlasts_its_window) {
    // run: checks=races window=none
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win_create(buffer, sizeof buffer, sizeof *buffer, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    ON(1, WRITE(0, 0)); // site: put
    // expect: error race-local with=put
    ON(0, MPI_Irecv(buffer, BLOCK, MPI_LONG, 1, TAG, WORLD, &request));
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    ON(1, SEND(ones, BLOCK));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SCENARIO(a_receive_outlasts_a_second_window) {
    // run: checks=races window=none
    MPI_Win second;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Win_create(buffer, sizeof buffer, sizeof *buffer, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_create(buffer, sizeof buffer, sizeof *buffer, MPI_INFO_NULL, WORLD, &second);
    // expect: error race-local with=put
    ON(0, MPI_Irecv(buffer, BLOCK, MPI_LONG, 1, TAG, WORLD, &request));
    MPI_Win_free(&second);
    MPI_Win_lock_all(0, win);
    ON(1, WRITE(0, 0)); // site: put
    MPI_Win_unlock_all(win);
    ON(1, SEND(ones, BLOCK));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

SCENARIO(a_receive_outlasts_its_region) {
    // run: checks=races window=none
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Aint address = (MPI_Aint)buffer;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, buffer, sizeof buffer);
    MPI_Bcast(&address, 1, MPI_AINT, 0, WORLD);
    MPI_Win_fence(0, win);
    ON(1, WRITE(0, address)); // site: put
    // expect: error race-local with=put
    ON(0, MPI_Irecv(buffer, BLOCK, MPI_LONG, 1, TAG, WORLD, &request));
    MPI_Win_fence(0, win);
    MPI_Win_detach(win, buffer);
    ON(1, SEND(ones, BLOCK));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The fetch adds a flag's slot to those that the unlock reads. */
SCENARIO(a_get_is_pending_beside_a_fetch_until_the_unlock) {
    // run: checks=races ranks=3
    // run: checks=races ranks=3 hosts=3
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        MPI_Fetch_and_op(&one, &got[8], MPI_LONG, 1, 8, MPI_SUM, win);
        READ(1, 0); // site: get
        MPI_Recv(NULL, 0, MPI_BYTE, 1, TAG, WORLD, MPI_STATUS_IGNORE);
        MPI_Win_unlock(1, win);
    }
    // expect: error race-local with=get
    ON(1, MPI_Recv(cells, BLOCK, MPI_LONG, 2, TAG, WORLD, MPI_STATUS_IGNORE));
    ON(1, MPI_Send(NULL, 0, MPI_BYTE, 0, TAG, WORLD));
    ON(2, MPI_Send(ones, BLOCK, MPI_LONG, 1, TAG, WORLD));
    MPI_Barrier(WORLD);
}

enum { MANY_RUNS = 200000 };

static long spread[2 * MANY_RUNS];

static MPI_Request exchange_many_runs(void) {
    MPI_Datatype every_other;
    MPI_Request request;
    MPI_Type_vector(MANY_RUNS, 1, 2, MPI_LONG, &every_other);
    MPI_Type_commit(&every_other);
    if (rank == 0)
        MPI_Isend(spread, 1, every_other, 1, TAG, WORLD, &request);
    else
        MPI_Irecv(spread, 1, every_other, 0, TAG, WORLD, &request);
    MPI_Type_free(&every_other);
    return request;
}

SCENARIO(a_message_of_many_runs_meets_nothing) {
    // run: checks=races race-memory=2
    MPI_Win_lock_all(0, win);
    WRITE(peer, 0);
    MPI_Wait(&(MPI_Request){exchange_many_runs()}, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
}

SCENARIO(a_message_of_many_runs_may_meet_a_buffer) {
    // run: checks=races race-memory=2 incomplete
    // expect: note races-capped anywhere
    MPI_Request request = exchange_many_runs();
    MPI_Win_lock_all(0, win);
    ON(1, MPI_Put(&spread[1], 1, MPI_LONG, 0, 0, 1, MPI_LONG, win));
    MPI_Win_unlock_all(win);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static MPI_Datatype receive_type;

static void receive_or_free(int thread) {
    if (thread == 0) {
        MPI_Sendrecv(ones, 1, MPI_LONG, rank, 1, got, 1, receive_type, rank, 2, WORLD,
                     MPI_STATUS_IGNORE);
        return;
    }
    MPI_Recv(&(long){0}, 1, MPI_LONG, rank, 1, WORLD, MPI_STATUS_IGNORE);
    linger();
    MPI_Type_free(&receive_type);
    MPI_Send(ones, 2, MPI_LONG, rank, 2, WORLD);
}

THREADED_SCENARIO(a_type_freed_during_a_receive_leaves_it_unchecked) {
    // run: checks=races incomplete
    MPI_Type_vector(2, 1, 2, MPI_LONG, &receive_type);
    MPI_Type_commit(&receive_type);
    run_threads(2, receive_or_free);
    CHECK(got[0] == 1 && got[2] == 1);
}
