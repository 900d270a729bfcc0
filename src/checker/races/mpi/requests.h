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
};

/* Needs the race lock, which the other functions take themselves. False without memory: the
 * request's end will not be seen. */
bool follow_request(const MPI_Request *request, const struct followed *followed);
void follow_new_request(const MPI_Request *request, const struct followed *followed);

/* The latest request's serial number, to be read before a wait or test. 0 if none is followed. */
uint64_t requests_so_far(void);

/* Around a wait or test. The library may give a request's handle to another thread before this one
 * has told of its completion, and that thread must not take the record for its own. */
void requests_claim(const MPI_Request *requests, int count);
void requests_unclaim(const MPI_Request *requests, int count);

/* `name` has the handle from before the call. `status` is NULL if the call failed. */
void request_completed(struct request_name name, const MPI_Status *status, uint64_t so_far,
                       struct callsite call);

/* Returns whether the request is a receive's. */
bool request_cancelled(const MPI_Request *request);

/* Before MPI_Request_free. */
void request_abandoned(const MPI_Request *request);
