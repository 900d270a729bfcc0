/* A message orders its sender before its receiver, in every form, and no more than that. */
#include "races/common.h"

enum { FROM = 1, TO = 2 }; /* on different hosts, if there are two */

#define OUT(tag) ones, 1, MPI_LONG, TO, tag, WORLD
#define IN(tag) &got[tag], 1, MPI_LONG, FROM, tag, WORLD
#define IGNORE MPI_STATUS_IGNORE

static MPI_Request request;

typedef int send_call(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int request_call(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

/* A ready send needs its receive posted, and that news goes the other way. */
static void post_receive(void) {
    ON(TO, MPI_Irecv(IN(0), &request));
    MPI_Bcast(&got[1], 1, MPI_LONG, TO, WORLD);
}

static void blocking(send_call *send) {
    post_receive();
    ON(FROM, send(OUT(0)));
    ON(TO, MPI_Wait(&request, IGNORE));
}

static void nonblocking(request_call *send) {
    post_receive();
    ON(FROM, send(OUT(0), &request));
    MPI_Wait(&request, IGNORE);
}

static void persistent(request_call *send) {
    ON(FROM, send(OUT(0), &request));
    ON(TO, MPI_Recv_init(IN(0), &request));
    ON(TO, MPI_Start(&request));
    MPI_Bcast(&got[1], 1, MPI_LONG, TO, WORLD);
    ON(FROM, MPI_Startall(1, &request));
    MPI_Wait(&request, IGNORE);
    if (request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
}

static void sends(void) {
    ACROSS(FROM, TO, blocking(MPI_Send));
    ACROSS(FROM, TO, blocking(MPI_Bsend));
    ACROSS(FROM, TO, blocking(MPI_Rsend));
    ACROSS(FROM, TO, blocking(MPI_Ssend));
    ACROSS(FROM, TO, nonblocking(MPI_Isend));
    ACROSS(FROM, TO, nonblocking(MPI_Ibsend));
    ACROSS(FROM, TO, nonblocking(MPI_Irsend));
    ACROSS(FROM, TO, nonblocking(MPI_Issend));
    ACROSS(FROM, TO, persistent(MPI_Send_init));
    ACROSS(FROM, TO, persistent(MPI_Bsend_init));
    ACROSS(FROM, TO, persistent(MPI_Rsend_init));
    ACROSS(FROM, TO, persistent(MPI_Ssend_init));
}

enum ending { WAITALL, WAITANY, WAITSOME, TEST, TESTALL, TESTANY, TESTSOME, GET_STATUS };

static bool has_ended(enum ending ending) {
    int done = 1, index;
    MPI_Status status;
    switch (ending) {
    case WAITALL:
        return MPI_Waitall(1, &request, &status) == MPI_SUCCESS;
    case WAITANY:
        return MPI_Waitany(1, &request, &index, IGNORE) == MPI_SUCCESS;
    case WAITSOME:
        return MPI_Waitsome(1, &request, &done, &index, &status) == MPI_SUCCESS;
    case TEST:
        return MPI_Test(&request, &done, IGNORE) == MPI_SUCCESS && done;
    case TESTALL:
        return MPI_Testall(1, &request, &done, &status) == MPI_SUCCESS && done;
    case TESTANY:
        return MPI_Testany(1, &request, &index, &done, IGNORE) == MPI_SUCCESS && done;
    case TESTSOME:
        return MPI_Testsome(1, &request, &done, &index, &status) == MPI_SUCCESS && done;
    default:
        return MPI_Request_get_status(request, &done, IGNORE) == MPI_SUCCESS && done;
    }
}

static void ended_by(enum ending ending) {
    ON(FROM, MPI_Send(OUT(0)));
    ON(TO, MPI_Irecv(IN(0), &request));
    while (rank == TO && !has_ended(ending))
        continue;
}

static void received(int source, int tag) {
    ON(FROM, MPI_Send(OUT(0)));
    ON(TO, MPI_Recv(got, 1, MPI_LONG, source, tag, WORLD, IGNORE));
}

static void exchanged(bool replaces) {
    const int other = rank == FROM ? TO : rank == TO ? FROM : MPI_PROC_NULL;
    if (replaces)
        MPI_Sendrecv_replace(got, 1, MPI_LONG, other, 0, other, 0, WORLD, IGNORE);
    else
        MPI_Sendrecv(ones, 1, MPI_LONG, other, 0, got, 1, MPI_LONG, other, 0, WORLD, IGNORE);
}

static void relayed(void) {
    ON(FROM, MPI_Send(NULL, 0, MPI_INT, 3, 0, WORLD));
    ON(3, MPI_Recv(NULL, 0, MPI_INT, FROM, 0, WORLD, IGNORE));
    ON(3, MPI_Send(NULL, 0, MPI_INT, TO, 0, WORLD));
    ON(TO, MPI_Recv(NULL, 0, MPI_INT, 3, 0, WORLD, IGNORE));
}

static void synchronous(void) {
    ON(FROM, MPI_Ssend(OUT(0)));
    ON(TO, MPI_Recv(IN(0), IGNORE));
}

static void receives(void) {
    for (enum ending ending = WAITALL; ending <= GET_STATUS; ending++) {
        ACROSS(FROM, TO, ended_by(ending));
        MPI_Wait(&request, IGNORE);
    }
    ACROSS(FROM, TO, received(FROM, 0));
    ACROSS(FROM, TO, received(FROM, MPI_ANY_TAG));
    ACROSS(TO, FROM, exchanged(false));
    ACROSS(TO, FROM, exchanged(true));
    ACROSS(FROM, TO, relayed());
    ACROSS(TO, FROM, synchronous());
}

/* With `message`, the probe takes it. */
static void probed(bool polls, MPI_Message *message) {
    ON(FROM, MPI_Bsend(OUT(0)));
    for (int found = !polls; rank == TO;) {
        if (message && polls)
            MPI_Improbe(FROM, 0, WORLD, &found, message, IGNORE);
        else if (message)
            MPI_Mprobe(FROM, 0, WORLD, message, IGNORE);
        else if (polls)
            MPI_Iprobe(FROM, 0, WORLD, &found, IGNORE);
        else
            MPI_Probe(FROM, 0, WORLD, IGNORE);
        if (found)
            return;
    }
}

static void probes(void) {
    for (int polls = 0; polls < 2; polls++) {
        MPI_Message message;
        ACROSS(FROM, TO, probed(polls, NULL));
        ON(TO, MPI_Recv(IN(0), IGNORE));
        ACROSS(FROM, TO, probed(polls, &message));
        ON(TO, MPI_Mrecv(got, 1, MPI_LONG, &message, IGNORE));
    }
}

static void only_begun(void) {
    ON(FROM, MPI_Send(OUT(0)));
    ON(TO, MPI_Irecv(IN(0), &request));
}

static void earlier_one_received(int later_tag) {
    ON(FROM, MPI_Bsend(OUT(later_tag)));
    ON(TO, MPI_Recv(IN(0), IGNORE));
}

/* After all of the above, so a clock that one form left behind would show here. */
static void not_enough(void) {
    ACROSS(TO, FROM, received(FROM, 0)); // expect: error race-rma with=itself ranks=1,2
    ACROSS(FROM, 3, received(FROM, 0));  // expect: error race-rma with=itself ranks=1,3
    ACROSS(FROM, TO, only_begun());      // expect: error race-rma with=itself
    MPI_Wait(&request, IGNORE);

    ON(FROM, MPI_Bsend(OUT(0)));
    ACROSS(FROM, TO, earlier_one_received(0)); // expect: error race-rma with=itself
    ON(TO, MPI_Recv(IN(0), IGNORE));
    ON(FROM, MPI_Bsend(OUT(0)));
    ACROSS(FROM, TO, earlier_one_received(1)); // expect: error race-rma with=itself
    ON(TO, MPI_Recv(IN(1), IGNORE));
}

SCENARIO(in_every_form) {
    // run: checks=races ranks=4
    // run: checks=races ranks=4 hosts=2
    static char room[4096];
    request = MPI_REQUEST_NULL;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Win_lock_all(0, win);
    sends();
    receives();
    probes();
    not_enough();
    MPI_Win_unlock_all(win);
}
