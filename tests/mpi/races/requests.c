/* Requests that are complete from the start may all have one handle. A wait still completes only
 * the operation that it was given, wherever the program has kept its request. */
#include "races/common.h"

enum { GETS = 3, TAG = 5 };

static long results[GETS][BLOCK];

#define BEGIN_GET(index, request)                                                                  \
    MPI_Rget(results[index], BLOCK, MPI_LONG, peer, 0, BLOCK, MPI_LONG, win, request)
#define BEGIN_SEND(request) MPI_Isend(ones, 1, MPI_LONG, peer, TAG, WORLD, request)
#define RECEIVE() MPI_Recv(got, 1, MPI_LONG, peer, TAG, WORLD, MPI_STATUS_IGNORE)
#define USE(index) (READ_INTO(results[index], peer, 0), MPI_Win_flush_local(peer, win))

// run: checks=races window=allocate
// run: checks=races window=create
// run: checks=races window=shared
// run: checks=races window=shared fixups=none

SCENARIO(move_down_an_array) {
    MPI_Request requests[GETS];
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < GETS; i++)
        BEGIN_GET(i, &requests[i]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    requests[0] = requests[1];
    requests[1] = requests[2];
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    USE(2);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
}

SCENARIO(change_places_with_a_send) {
    MPI_Request requests[2];
    MPI_Win_lock_all(0, win);
    BEGIN_GET(0, &requests[0]);
    BEGIN_SEND(&requests[1]);
    MPI_Request first = requests[0];
    requests[0] = requests[1];
    requests[1] = first;
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    USE(0);
    RECEIVE();
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
}

SCENARIO(only_sends_are_waited_for) {
    MPI_Request get, sends[2];
    MPI_Win_lock_all(0, win);
    BEGIN_GET(0, &get); // site: get
    for (int i = 0; i < 2; i++)
        BEGIN_SEND(&sends[i]);
    for (int i = 0; i < 2; i++)
        RECEIVE();
    MPI_Waitall(2, sends, (MPI_Status[2]){0});
    USE(0); // expect: error result-buffer-accessed with=get
    MPI_Wait(&get, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
}

/* As a wrapper class or a language binding returns them. */
SCENARIO(the_wrong_copy_is_waited_for) {
    MPI_Request requests[2], made;
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < 2; i++) {
        BEGIN_GET(i, &made); // site: get
        requests[i] = made;
    }
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    USE(1); // expect: error result-buffer-accessed with=get
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
}

/* MPICH aborts once 262,144 requests exist. */
SCENARIO(more_than_the_library_can_hold) {
    // run: checks=races race-memory=1024
    // skip: mpich3: no two of its requests have one handle
    enum { MANY = 270000 };
    static MPI_Request requests[MANY];
    static MPI_Status statuses[MANY];
    static long values[MANY];
    MPI_Win_lock_all(0, win);
    for (int i = 0; rank == 0 && i < MANY; i++)
        // expect: note order-assumed
        MPI_Rget(&values[i], 1, MPI_LONG, peer, 0, 1, MPI_LONG, win, &requests[i]);
    ON(0, MPI_Waitall(MANY, requests, statuses));
    ON(0, READ_INTO(values, peer, 0));
    ON(0, READ_INTO(&values[MANY - BLOCK], peer, 0));
    MPI_Win_unlock_all(win);
}
