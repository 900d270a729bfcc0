#include "transport/channel.h"

#include "mpi/job.h"
#include "transport/host.h"
#include "transport/node_queue.h"

#include <stdlib.h>
#include <utlist.h>

/* Not calloc, which bypasses glibc's thread cache. */
struct message *message_new(int to, int kind, size_t size) {
    struct message *message = malloc(sizeof *message + size);
    if (message) {
        message->to = to;
        message->header = (struct message_header){job.rank, (uint16_t)kind, (uint16_t)size};
    }
    return message;
}

static int tag_for(const struct channel *channel, int kind) {
    return channel->tag == MPI_ANY_TAG ? kind : channel->tag;
}

static int length_with_header(size_t payload) {
    return (int)(sizeof(struct message_header) + payload);
}

INLINE void start_sending(struct channel *channel, struct message *message,
                          __typeof__(library.Isend) send, struct message **list) {
    if (!own_call_succeeded(send(&message->header, length_with_header(message->header.size),
                                 MPI_BYTE, message->to, tag_for(channel, message->header.kind),
                                 channel->comm, &message->request)))
        message->request = MPI_REQUEST_NULL;
    channel->sent_less_received++;
    DL_APPEND(*list, message);
}

static void free_first(struct message **list) {
    struct message *first = *list;
    DL_DELETE(*list, first);
    free(first);
}

/* A send to a rank that has failed is over too. */
int messages_free_sent(struct message **list) {
    int count = 0;
    for (int is_done = false; *list; free_first(list), count++)
        if (library.Test(&(*list)->request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !is_done)
            break;
    return count;
}

void channel_send(struct channel *channel, struct message *message) {
    int node_rank =
        message->header.kind == channel->piggyback_kind ? node_rank_of(message->to) : -1;
    if (message->to == job.rank) {
        message_deliver(&message->header);
        free(message);
    } else if (node_rank >= 0 && node_queue_send(node_rank, &message->header)) {
        free(message);
    } else {
        start_sending(channel, message, library.Isend, &channel->sending);
        messages_free_sent(&channel->sending);
    }
}

void channel_send_synchronous(struct channel *channel, struct message *message,
                              struct message **unreceived) {
    start_sending(channel, message, library.Issend, unreceived);
}

void channel_post_receive(struct channel *channel, size_t size) {
    struct message *message = message_new(job.rank, channel->piggyback_kind, size);
    if (!message || library.Irecv(&message->header, length_with_header(size), MPI_BYTE,
                                  MPI_ANY_SOURCE, tag_for(channel, channel->piggyback_kind),
                                  channel->comm, &message->request) != MPI_SUCCESS) {
        free(message);
        return;
    }
    DL_APPEND(channel->posted, message);
    channel->posted_count++;
}

/* A neighbour's messages in the node queue are older than any that it has given to the library. */
static NOINLINE void deliver_posted(struct channel *channel) {
    for (; channel->posted; free_first(&channel->posted), channel->posted_count--) {
        int is_done = false;
        if (library.Test(&channel->posted->request, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS)
            continue;
        if (!is_done)
            return;
        channel->sent_less_received--;
        node_queue_receive();
        message_deliver(&channel->posted->header);
    }
}

void channel_receive_piggybacks(struct channel *channel) {
    node_queue_receive();
    if (channel->posted)
        deliver_posted(channel);
}

int channel_receive(struct channel *channel) {
    int found = 0;
    MPI_Status status;
    if (!own_call_succeeded(
            library.Iprobe(MPI_ANY_SOURCE, channel->tag, channel->comm, &found, &status)) ||
        !found ||
        !own_call_succeeded(
            library.Recv(channel->intake, length_with_header(channel->largest_payload), MPI_BYTE,
                         status.MPI_SOURCE, status.MPI_TAG, channel->comm, MPI_STATUS_IGNORE)))
        return -1;
    channel->sent_less_received--;
    /* A probe sees a piggyback message only if older ones have matched all the posted receives. */
    if (channel->intake->kind == channel->piggyback_kind)
        do
            channel_receive_piggybacks(channel);
        while (channel->posted);
    message_deliver(channel->intake);
    return status.MPI_SOURCE;
}

bool channel_settle(struct channel *channel, void (*receive_all)(void)) {
    for (long long unreceived = 1; unreceived != 0;) {
        receive_all();
        if (!own_call_succeeded(library.Allreduce(&channel->sent_less_received, &unreceived, 1,
                                                  MPI_LONG_LONG, MPI_SUM, job.everyone)))
            return false;
    }
    while (channel->sending)
        messages_free_sent(&channel->sending);
    for (; channel->posted; free_first(&channel->posted)) {
        library.Cancel(&channel->posted->request);
        library.Wait(&channel->posted->request, MPI_STATUS_IGNORE);
    }
    return true;
}
