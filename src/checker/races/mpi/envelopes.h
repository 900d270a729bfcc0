/* The order that messages give. A clock is sent ahead of each message, and its receiver works out
 * which of the clocks that have come is that message's. All functions but receive_doubt and
 * announce_receive take the race lock themselves. */
#pragma once

#include "checker/races/core/order_tree.h"
#include "checker/races/state.h"
#include "state/envelopes.h"

enum { TO_NOBODY = -1, TO_ANOTHER_JOB = -2 };

struct destination {
    uint64_t channel;
    int tag;
    int rank; /* in MPI_COMM_WORLD, or one of the two above */
};

struct destination destination_of(struct envelope envelope);

/* Before the library's call. */
void message_sending(const struct destination *destination);

/* A synchronous send has completed, so its receive has begun. */
void message_was_matched(const struct destination *destination);

/* A receive of the program's, from its posting until its message is known. */
struct receive {
    uint64_t channel;
    struct rank_map peers;
    bool is_foreign; /* as in struct comm */
    int source;
    int tag;
    uint32_t owner;   /* the thread that posted it, or 0 if there is only one */
    bool is_doubtful; /* it may never get a message, or never tell */
    bool is_expected; /* by the clock channel */
    struct order_node node;
};

/* Fills in a model, which borrows the communicator's rank map. False if no message can come. */
bool receive_describe(struct receive *model, struct envelope envelope);

/* Before the library's call. Returns a copy of the model, or NULL without memory. */
struct receive *receive_post(const struct receive *model);

/* The program has asked to cancel the receive. */
void receive_doubt(struct receive *receive);

/* Acquires the message's clock, and frees the receive. `status` is NULL if the call failed. */
void receive_finish(struct receive *receive, const MPI_Status *status);

/* Frees a receive of whose message the program will never learn. */
void receive_withdraw(struct receive *receive);

/* A probe has found a message. A matching probe takes it too. */
void message_probed(struct envelope envelope, const MPI_Status *status, bool takes_it);

/* Publishes the thread's clock at the start of a receive, for a synchronous send to acquire. */
void announce_receive(struct thread_state *thread);

/* After a synchronisation whose other side is not known. */
void assume_order(void);
