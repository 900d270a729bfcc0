#include "transport/node_queue.h"

#include "os/pages.h"
#include "transport/host.h"
#include "util/spin.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

/* In bytes. */
enum { CAPACITY = 32 << 20, RESERVED_AT_ONCE = 64 << 10, RESERVED_KEPT = 4 * RESERVED_AT_ONCE };

struct node_queue {
    _Atomic bool is_locked;
    _Atomic bool is_closed;
    _Atomic size_t used;
    size_t reserved; /* how much has pages */
};

struct node_area node_queue_area = {.rank_size = sizeof(struct node_queue),
                                    .sparse_size = CAPACITY};

static void lock(struct node_queue *queue) {
    for (unsigned spins = 0;
         atomic_exchange_explicit(&queue->is_locked, true, memory_order_acquire);)
        spin_or_yield(&spins);
}

static void unlock(struct node_queue *queue) {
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

bool node_queue_send(int node_rank, const struct message_header *message) {
    struct node_queue *queue = node_area_of_rank(&node_queue_area, node_rank);
    char *messages = node_area_sparse(&node_queue_area, node_rank);
    const size_t size = sizeof *message + message->size;
    lock(queue);
    const size_t used = load_relaxed(queue->used);
    bool fits = !load_relaxed(queue->is_closed) && make_room(queue, messages, used + size);
    if (fits) {
        memcpy(messages + used, message, size);
        store_relaxed(queue->used, used + size);
    } else {
        store_relaxed(queue->is_closed, true);
    }
    unlock(queue);
    return fits;
}

static NOINLINE void deliver_all(struct node_queue *queue) {
    char *messages = node_area_sparse(&node_queue_area, host.own_node_rank);
    lock(queue);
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
    unlock(queue);
}

/* The program's message that makes this rank look has come after ours, so `used` is up to date. */
void node_queue_receive(void) {
    struct node_queue *queue = node_queue_area.of_own_rank;
    if (load_relaxed(queue->used))
        deliver_all(queue);
}

void node_queue_close(void) {
    struct node_queue *queue = node_queue_area.of_own_rank;
    lock(queue);
    store_relaxed(queue->is_closed, true);
    unlock(queue);
}

bool node_queue_is_closed(void) {
    return load_relaxed(((struct node_queue *)node_queue_area.of_own_rank)->is_closed);
}
