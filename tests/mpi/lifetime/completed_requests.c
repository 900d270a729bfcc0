/* Requests of operations that are all completed, however late or oddly. */
#include "hangs/common/completing.h"
#include "lifetime/common/requests.h"
#include "support/threads.h"

// run: window=allocate
// run: window=create
// run: window=shared

enum { THOUSANDS = 5000, MORE_THAN_ARE_FOLLOWED = 70000 };

static MPI_Request requests[MORE_THAN_ARE_FOLLOWED];
static int indices[MORE_THAN_ARE_FOLLOWED];

static void complete_all(enum form form, int count) {
    for (int total = 0; total < count;)
        total += complete(form, count, requests, total, indices, NULL);
    for (int i = 0; i < count; i++)
        CHECK(requests[i] == MPI_REQUEST_NULL);
}

SCENARIO(by_every_wait_and_test) {
    // run: window=allocate
    // run: window=create hosts=2
    // run: window=shared
    long results[2];
    MPI_Win_lock_all(0, win);
    for (enum form form = WAIT; form < FORMS; form++) {
        RPUT(peer, &requests[0]);
        RGET(&results[0], &requests[1]);
        RADD(&requests[2]);
        RFETCH(&results[1], &requests[3]);
        RPUT(MPI_PROC_NULL, &requests[4]);
        complete_all(form, 5);
        MPI_Win_flush_all(win);
    }
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == 2L * FORMS);
}

static void add_and_unlock(int count) {
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    for (int i = 0; i < count; i++)
        RADD(&requests[i]);
    MPI_Win_unlock(peer, win);
}

SCENARIO(thousands_after_the_unlock) {
    add_and_unlock(THOUSANDS);
    complete_all(WAITALL, THOUSANDS);
    add_and_unlock(THOUSANDS);
    for (int i = 0; i < THOUSANDS; i++)
        WAIT_FOR(&requests[i * 7 % THOUSANDS]);
    CHECK(settled(0) == 2L * THOUSANDS);
}

SCENARIO(more_than_are_followed) {
    // run: window=shared
    add_and_unlock(MORE_THAN_ARE_FOLLOWED);
    complete_all(WAITALL, MORE_THAN_ARE_FOLLOWED);
    CHECK(settled(0) == MORE_THAN_ARE_FOLLOWED);
}

SCENARIO(through_copies_of_the_handles) {
    MPI_Request request;
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < 10; i++) {
        RADD(&request);
        requests[9 - i] = request;
    }
    complete_all(WAITSOME, 10);
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == 10);
}

static void free_and_cancel_messages(void) {
    long value = 0;
    MPI_Request message;
    MPI_Isend(&one, 1, MPI_LONG, peer, 0, MPI_COMM_WORLD, &message);
    MPI_Request_free(&message);
    MPI_Recv(&value, 1, MPI_LONG, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(value == 1);
    MPI_Isend(&one, 1, MPI_LONG, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &message);
    MPI_Request_free(&message);
    MPI_Irecv(&value, 1, MPI_LONG, peer, 1, MPI_COMM_WORLD, &message);
    MPI_Cancel(&message);
    WAIT_FOR(&message);
}

/* A message's request may get the handle that an operation's had, or even still has. */
SCENARIO(beside_messages_that_are_freed_or_cancelled) {
    MPI_Win_lock_all(0, win);
    RPUT(peer, &requests[0]);
    RPUT(MPI_PROC_NULL, &requests[1]);
    free_and_cancel_messages();
    complete_all(WAIT, 2);
    free_and_cancel_messages();
    MPI_Win_unlock_all(win);
}

SCENARIO(after_its_variable_served_a_message) {
    MPI_Request request;
    MPI_Win_lock_all(0, win);
    RPUT(peer, &request);
    requests[0] = request;
    MPI_Isend(NULL, 0, MPI_LONG, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(NULL, 0, MPI_LONG, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    complete_all(WAITALL, 1);
    MPI_Win_unlock_all(win);
}

static void move_both_and_free_the_message(void) {
    requests[0] = requests[1];
    requests[1] = requests[2];
    MPI_Request_free(&requests[1]);
    MPI_Recv(NULL, 0, MPI_LONG, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    complete_all(WAITALL, 1);
}

SCENARIO(after_a_messages_request_has_moved_to_its_variable) {
    MPI_Win_lock_all(0, win);
    RPUT(peer, &requests[1]);
    MPI_Isend(NULL, 0, MPI_LONG, peer, 0, MPI_COMM_WORLD, &requests[2]);
    move_both_and_free_the_message();
    MPI_Win_unlock_all(win);
}

SCENARIO(after_an_earlier_messages_request_has_moved_to_its_variable) {
    MPI_Win_lock_all(0, win);
    MPI_Isend(NULL, 0, MPI_LONG, peer, 0, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(NULL, 0, MPI_LONG, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[3]);
    WAIT_FOR(&requests[3]);
    RPUT(peer, &requests[1]);
    move_both_and_free_the_message();
    MPI_Win_unlock_all(win);
}

static void get_or_cancel(int thread) {
    long value = 0;
    MPI_Request request;
    for (const double end = MPI_Wtime() + 1; MPI_Wtime() < end;) {
        if (thread == 0) {
            RGET(&value, &request);
        } else {
            MPI_Irecv(&value, 1, MPI_LONG, 0, 0, MPI_COMM_SELF, &request);
            MPI_Cancel(&request);
        }
        CHECK(WAIT_FOR(&request) == MPI_SUCCESS);
    }
}

/* The library may give the handle to the other thread before the wait has returned. */
THREADED_SCENARIO(beside_a_thread_that_cancels_receives) {
    // run: window=create
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        run_threads(2, get_or_cancel);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_unlock_all(win);
}

static void wait_for_own_request(int thread) {
    WAIT_FOR(&requests[thread]);
}

THREADED_SCENARIO(by_other_threads) {
    // run: window=allocate
    add_and_unlock(4);
    run_threads(4, wait_for_own_request);
    CHECK(settled(0) == 4);
}

static int wait_and_free(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)value, (void)state;
    complete_all(WAIT, 1);
    return MPI_Win_free(&win);
}

SCENARIO(by_a_callback_of_finalize) {
    // run: window=allocate
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, wait_and_free, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    add_and_unlock(1);
    MPI_Finalize();
    CHECK(win == MPI_WIN_NULL);
}
