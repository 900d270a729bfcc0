/* Carries messages between ranks. Sending never waits for the receiver, and those from one sender
 * arrive in order, except that piggyback messages keep their order only among themselves.
 *
 * The owner of a channel lets one thread at a time use it, and receivers run in that thread. Use it
 * only inside one of the program's own MPI calls, so that the program's thread level holds. */
#pragma once

#include "mpi/library.h"
#include "transport/message.h"
#include "transport/node_area.h"

/* A message that the library is sending or receiving. */
struct message {
    struct message *prev, *next;
    MPI_Request request;
    int to;         /* a rank of MPI_COMM_WORLD */
    uint32_t stack; /* in the control channel's outbox: one that it names, or 0 */
    struct message_header header;
    char payload[];
};

struct channel {
    MPI_Comm comm; /* a copy of MPI_COMM_WORLD that returns its errors */
    int tag;       /* MPI_ANY_TAG if nothing else uses `comm`: then each kind has its own */
    struct message_header *intake; /* room for the largest message */
    size_t largest_payload;
    /* The kind that goes with each message of the program's, or 0. It needs node_queue_area. */
    int piggyback_kind;

    struct message *sending;
    struct message *posted; /* receives for piggyback messages, oldest first */
    size_t posted_count;
    long long sent_less_received;
    struct sent_stack *sent_stacks; /* for stack_transfer.h */
};

/* For the caller to fill the payload. NULL if there is no memory. */
struct message *message_new(int to, int kind, size_t size);

/* Takes over the message. One to this rank is delivered at once. */
void channel_send(struct channel *channel, struct message *message);

/* For a sender that must not flood another rank. Appends the message to `unreceived`, where
 * messages_free_sent finds it complete only once that rank has received it. */
void channel_send_synchronous(struct channel *channel, struct message *message,
                              struct message **unreceived);

/* Frees the complete messages at the head of a list, and returns their number. */
int messages_free_sent(struct message **list);

/* Probes once. Returns the sender of the message that it has delivered, or a negative number. */
int channel_receive(struct channel *channel);

/* Posts a receive for a piggyback message from any rank. MPICH compares each message that arrives
 * with the posted receives, oldest first, so one that finds none of ours is compared with them all.
 */
void channel_post_receive(struct channel *channel, size_t size);

/* Delivers the piggyback messages that need no probe. */
void channel_receive_piggybacks(struct channel *channel);

/* Where the ranks of a host queue each other's piggyback messages. Once this rank has closed its
 * queue, or that has been full, they come through the library. */
INTERNAL struct node_area node_queue_area;
void node_queue_close(void);
bool node_queue_is_closed(void);

/* Collective over job.everyone. Calls `receive_all`, which may send too, until every message has
 * been delivered. False if a rank has failed. */
bool channel_settle(struct channel *channel, void (*receive_all)(void));
