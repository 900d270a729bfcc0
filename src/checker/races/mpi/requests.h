/* What the race detector does when each of the program's requests completes. */
#pragma once

#include "checker/races/mpi/envelopes.h"
#include "state/request_arguments.h"

enum followed_kind {
    FOLLOWS_OPERATION,
    FOLLOWS_RECEIVE,
    FOLLOWS_SYNCHRONOUS_SEND,
    FOLLOWS_COLLECTIVE,
    FOLLOWS_THE_UNKNOWN,
    FOLLOWS_BUFFERS, /* and nothing else */
};

struct followed {
    enum followed_kind kind;
    union {
        struct {
            uint64_t window;
            int target;
            uint64_t issued;
        } operation;
        struct receive *receive;
        struct destination destination;
        struct piggyback *piggyback;
    };
    struct message_access *buffers; /* or NULL */
};

INTERNAL size_t followed_request_count; /* under the race lock */

/* Needs the race lock, which the other functions take themselves. False without memory: the
 * request's end will not be seen. */
bool follow_request(const MPI_Request *request, const struct followed *followed);
void follow_new_request(const MPI_Request *request, const struct followed *followed);

/* The first is for waits and tests, and MPI_Request_get_status in all its forms. */
call_handler observe_completion, observe_cancel;

/* Before MPI_Request_free. */
void request_abandoned(const MPI_Request *request, struct callsite call);
