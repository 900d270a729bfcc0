/* The order that messages give. A clock is sent ahead of each message, and its receiver works out
 * which of the clocks that have come is that message's. All of these take the guard themselves. */
#pragma once

#include "checker/races/core/order_tree.h"
#include "checker/races/mpi/routes.h"

enum { TO_NOBODY = -1, TO_A_STRANGER = -2 };

struct destination {
    uint64_t channel;
    int tag;
    int rank; /* in MPI_COMM_WORLD, or one of the two above */
};

struct destination destination_of(MPI_Comm comm, int target, int tag);

/* Before the library's call. */
void message_sending(const struct destination *destination);

/* After a send has failed or was cancelled. */
void message_doubt_sends(void);

/* A synchronous send has completed, so its receive has begun. */
void message_was_awaited(const struct destination *destination);

/* From its posting until its message is known. */
struct receive {
    struct route route; /* with a roster of its own */
    int source;
    int tag;
    uint32_t thread;
    bool is_doubtful; /* it may never get a message, or never tell */
    bool is_expected;
    struct order_node node;
};

/* False if no message can come of it, and then it needs no release. */
bool receive_describe(struct receive *receive, MPI_Comm comm, int source, int tag);
void receive_release(struct receive *receive);

/* Before the library's call. */
void receive_post(struct receive *receive);

/* The program has asked to cancel it. Needs the guard. */
void receive_doubt(struct receive *receive);

/* `status` is NULL if the call failed. It is released. */
void receive_finish(struct receive *receive, const MPI_Status *status);

/* Likewise, if the program will never learn of its message. */
void receive_withdraw(struct receive *receive);

/* A probe has found a message. */
void message_probed(MPI_Comm comm, const MPI_Status *status, bool takes_it);

/* A receive begins, which a synchronous send may be waiting for. */
void message_invite(void);

/* After a synchronisation whose other side is not known. */
void assume_order(void);
