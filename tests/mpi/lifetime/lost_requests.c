/* Requests of operations that no wait or test completes. */
#include "lifetime/common/requests.h"

// run: window=allocate
// run: window=create
// run: window=shared

static MPI_Request request;
static long results[2];

/* A library may refuse it. Either way, the request is not reported again as leaked. */
SCENARIO(freed) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    RPUT(peer, &request); // site: operation
    MPI_Win_flush_all(win);
    MPI_Request_free(&request); // expect: warning request-freed also=operation ranks=0,1
    MPI_Win_unlock_all(win);
    CHECK(settled(1) == 1);
}

/* The messages may have had the operation's handle. */
SCENARIO(freed_after_messages_have_ended) {
    MPI_Request messages[3];
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < 3; i++)
        MPI_Isend(NULL, 0, MPI_LONG, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &messages[i]);
    MPI_Request_free(&messages[0]);
    MPI_Win_lock_all(0, win);
    WAIT_FOR(&messages[1]);
    RPUT(peer, &request);
    WAIT_FOR(&messages[2]);
    WAIT_FOR(&request);
    RPUT(peer, &request); // site: after_messages
    MPI_Win_flush_all(win);
    MPI_Request_free(&request); // expect: warning request-freed also=after_messages ranks=0,1
    MPI_Win_unlock_all(win);
}

SCENARIO(freed_and_leaked_beside_a_message) {
    MPI_Request message;
    MPI_Request leaked;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Isend(NULL, 0, MPI_LONG, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &message);
    MPI_Win_lock_all(0, win);
    RPUT(peer, &request); // site: beside_message
    MPI_Win_flush_all(win);
    MPI_Request_free(&request); // expect: warning request-freed also=beside_message ranks=0,1
    RPUT(peer, &leaked);        // expect: error request-leaked ranks=0,1 count=2
    WAIT_FOR(&message);
    MPI_Win_unlock_all(win);
}

SCENARIO(cancelled) {
    // run: halt
    // run: halt window=shared
    MPI_Win_lock_all(0, win);
    RGET(results, &request); // site: operation
    MPI_Cancel(&request);    // expect: error request-freed also=operation
}

SCENARIO(leaked_by_each_operation) {
    MPI_Win_lock_all(0, win);
    RPUT(peer, &request);          // expect: error request-leaked ranks=0,1 count=2
    RGET(&results[0], &request);   // expect: error request-leaked
    RADD(&request);                // expect: error request-leaked
    RFETCH(&results[1], &request); // expect: error request-leaked
    MPI_Win_flush_all(win);
    MPI_Win_unlock_all(win);
    CHECK(settled(0) == 2);
}

SCENARIO(only_asked_for_its_status) {
    // run: window=allocate
    MPI_Win_lock_all(0, win);
    RPUT(peer, &request); // expect: error request-leaked
    MPI_Win_unlock_all(win);
    for (int done = 0; !done;)
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
}

/* A library may give one handle to all requests that are complete at once. */
SCENARIO(one_leaked_among_many) {
    enum { MANY = 1000 };
    static MPI_Request others[MANY];
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < MANY; i++) {
        RADD(&others[i]);
        if (i == MANY / 2 && rank == 1)
            RPUT(peer, &request); // expect: error request-leaked ranks=1 count=1
    }
    for (int i = 0; i < MANY; i++)
        WAIT_FOR(&others[i]);
    MPI_Win_unlock_all(win);
}

SCENARIO(one_leaked_after_very_many) {
    // run: window=shared
    enum { MANY = 100000 };
    static MPI_Request others[MANY];
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < MANY; i++)
        RADD(&others[i]);
    RPUT(peer, &request); // expect: error request-leaked ranks=0,1 count=2
    for (int i = 0; i < MANY; i++)
        WAIT_FOR(&others[i]);
    MPI_Win_unlock_all(win);
}

SCENARIO(leaked_beside_a_completed_send) {
    // run: window=allocate
    // run: window=shared
    MPI_Request send;
    MPI_Win_lock_all(0, win);
    RPUT(peer, &request); // expect: error request-leaked
    MPI_Isend(&one, 1, MPI_LONG, peer, 0, MPI_COMM_WORLD, &send);
    MPI_Recv(results, 1, MPI_LONG, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    WAIT_FOR(&send);
    MPI_Win_unlock_all(win);
}

SCENARIO(overwritten_by_a_send) {
    // run: window=allocate
    // run: window=shared
    MPI_Win_lock_all(0, win);
    RPUT(peer, &request); // expect: error request-leaked
    MPI_Isend(&one, 1, MPI_LONG, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Recv(results, 1, MPI_LONG, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    WAIT_FOR(&request);
    MPI_Win_unlock_all(win);
}

SCENARIO(left_by_waitany) {
    // run: window=allocate
    MPI_Request pair[2];
    int index = 0;
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < 2; i++)
        RADD(&pair[i]); // expect: error request-leaked count=2
    MPI_Waitany(2, pair, &index, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
}
