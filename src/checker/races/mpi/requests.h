/* What is to be done when each of the program's requests completes. */
#pragma once

#include "checker/races/mpi/envelopes.h"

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
        struct receive *receive; /* from malloc */
        struct destination destination;
        struct piggyback *piggyback;
    };
};

/* Needs the guard. False without memory: its end will not be seen. */
bool follow_request(const MPI_Request *request, const struct followed *followed);

/* The rest take it themselves. */
void follow_new_request(const MPI_Request *request, const struct followed *followed);

/* Before a call that may complete requests: 0 if none is followed. */
uint64_t requests_so_far(void);

/* Around such a call. The library may give a request's handle to another thread before this one has
 * told of its completion, and that thread must not take it for its own. */
void requests_claim(const MPI_Request *requests, int count);
void requests_unclaim(const MPI_Request *requests, int count);

struct completion {
    MPI_Request handle; /* as it was before the call */
    const MPI_Request *variable;
    const MPI_Status *status; /* NULL if the call failed */
    uint64_t so_far;
    struct callsite call;
};

void request_completed(const struct completion *completion);

/* Returns whether it is a receive's. */
bool request_cancelled(MPI_Request handle);

void request_abandoned(const MPI_Request *request);

/* From checker/races/mpi/collectives.c. */
void piggyback_finish(struct piggyback *piggyback, enum call completer);

/* Before the end of the job. */
bool piggybacks_start(void);
void piggybacks_end(void);
