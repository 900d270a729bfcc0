#include "transport/channel.h"

#include "mpi/job.h"
#include "os/pages.h"
#include "transport/host.h"
#include "util/spin.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <utlist.h>

/* In bytes. */
enum { CAPACITY = 32 << 20, RESERVED_AT_ONCE = 64 << 10, RESERVED_KEPT = 4 * RESERVED_AT_ONCE };

/* A rank's piggyback messages from its own host come through shared memory. Given to the library,
 * each would make some libraries search all the program's posted receives. */
struct node_queue {
    _Atomic bool is_locked;
    _Atomic bool is_closed;
    _Atomic size_t used;
    size_t reserved; /* how much has pages */
};

struct node_area node_queue_area = {.rank_size = sizeof(struct node_queue),
                                    .sparse_size = CAPACITY};

static void lock_queue(struct node_queue *queue) {
    for (unsigned spins = 0;
         atomic_exchange_explicit(&queue->is_locked, true, memory_order_acquire);)
        spin_or_yield(&spins);
}

static void unlock_queue(struct node_queue *queue) {
    atomic_store_explicit(&queue->is_locked, false, memory_order_release);
}

static bool make_room(struct node_queue *queue, char *messages, size_t end) {
    if (end <= queue->reserved)
        return true;
    if (end > CAPACITY || !pages_reserve(messages + queue->reserved, RESERVED_AT_ONCE))
        return false;
    queue->reserved += RESERVED_AT_ONCE;
    return true;
}

/* The payload's size is a multiple of 8. False once that rank's queue has been full or closed, so
 * that the messages in it are older than all that are sent in another way. */
static bool node_queue_send(int node_rank, const struct message_header *message) {
    struct node_queue *queue = node_area_of_rank(&node_queue_area, node_rank);
    char *messages = node_area_sparse(&node_queue_area, node_rank);
    const size_t size = sizeof *message + message->size;
    lock_queue(queue);
    const size_t used = load_relaxed(queue->used);
    bool fits = !load_relaxed(queue->is_closed) && make_room(queue, messages, used + size);
    if (fits) {
        memcpy(messages + used, message, size);
        store_relaxed(queue->used, used + size);
    } else {
        store_relaxed(queue->is_closed, true);
    }
    unlock_queue(queue);
    return fits;
}

/* The receivers must not send. */
static NOINLINE void deliver_all(struct node_queue *queue) {
    char *messages = node_area_sparse(&node_queue_area, host.own_node_rank);
    lock_queue(queue);
    for (size_t at = 0; at < load_relaxed(queue->used);) {
        struct message_header *message = (void *)(messages + at);
        at += sizeof *message + message->size;
        message_deliver(message);
    }
    store_relaxed(queue->used, 0);
    if (queue->reserved > RESERVED_KEPT) {
        madvise(messages + RESERVED_KEPT, queue->reserved - RESERVED_KEPT, MADV_REMOVE);
        queue->reserved = RESERVED_KEPT;
    }
    unlock_queue(queue);
}

/* The program's message that makes this rank look has come after ours, so `used` is up to date. */
static void node_queue_receive(void) {
    struct node_queue *queue = node_queue_area.of_own_rank;
    if (load_relaxed(queue->used))
        deliver_all(queue);
}

void node_queue_close(void) {
    struct node_queue *queue = node_queue_area.of_own_rank;
    lock_queue(queue);
    store_relaxed(queue->is_closed, true);
    unlock_queue(queue);
}

bool node_queue_is_closed(void) {
    return load_relaxed(((struct node_queue *)node_queue_area.of_own_rank)->is_closed);
}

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
        if (!own_call_succeeded(reduce_at_end(&channel->sent_less_received, &unreceived, 1,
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
