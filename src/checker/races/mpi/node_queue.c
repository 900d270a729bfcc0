#include "checker/races/mpi/node_queue.h"

#include "checker/races/mpi/node_segment.h"
#include "os/pages.h"
#include "transport/host.h"
#include "util/spin.h"

#include <sys/mman.h>

enum { RESERVED_AT_ONCE = 64 << 10, ROOM_KEPT = 4 * RESERVED_AT_ONCE };

struct node_queue {
    _Atomic bool is_taken;
    _Atomic bool has_overflowed;
    _Atomic size_t used; /* these two in bytes */
    size_t reserved;
};

/* Each letter follows the seat of its sender. */
typedef int64_t sender_node_rank;

static void take(struct node_queue *node_queue) {
    for (unsigned spins = 0;
         atomic_exchange_explicit(&node_queue->is_taken, true, memory_order_acquire);)
        spin_or_yield(&spins);
}

static void give_back(struct node_queue *node_queue) {
    atomic_store_explicit(&node_queue->is_taken, false, memory_order_release);
}

static bool make_room(struct node_queue *node_queue, char *messages, size_t end) {
    if (end <= node_queue->reserved)
        return true;
    if (end > NODE_QUEUE_ROOM || !pages_reserve(messages + node_queue->reserved, RESERVED_AT_ONCE))
        return false;
    node_queue->reserved += RESERVED_AT_ONCE;
    return true;
}

bool node_queue_send(int node_rank, const void *message, size_t size) {
    struct node_queue *node_queue = node_segment_node_queue_head(node_rank);
    char *messages = node_segment_node_queue(node_rank);
    take(node_queue);
    const size_t used = load_relaxed(node_queue->used);
    const size_t end = used + sizeof(sender_node_rank) + size;
    bool fits = !load_relaxed(node_queue->has_overflowed) && make_room(node_queue, messages, end);
    if (fits) {
        memcpy(mempcpy(messages + used, &(sender_node_rank){host.own_node_rank},
                       sizeof(sender_node_rank)),
               message, size);
        store_relaxed(node_queue->used, end);
    } else {
        store_relaxed(node_queue->has_overflowed, true);
    }
    give_back(node_queue);
    return fits;
}

/* The message that makes this rank look has come after its letter, so `used` is up to date. */
void node_queue_collect(void (*file)(int from_node_rank, const void *message), size_t size) {
    struct node_queue *node_queue = node_segment_node_queue_head(host.own_node_rank);
    if (!load_relaxed(node_queue->used))
        return;
    char *messages = node_segment_node_queue(host.own_node_rank);
    take(node_queue);
    for (const char *at = messages; at < messages + load_relaxed(node_queue->used);
         at += sizeof(sender_node_rank) + size)
        file((int)*(const sender_node_rank *)(const void *)at, at + sizeof(sender_node_rank));
    store_relaxed(node_queue->used, 0);
    if (node_queue->reserved > ROOM_KEPT) {
        madvise(messages + ROOM_KEPT, node_queue->reserved - ROOM_KEPT, MADV_REMOVE);
        node_queue->reserved = ROOM_KEPT;
    }
    give_back(node_queue);
}

void node_queue_close(void) {
    struct node_queue *node_queue = node_segment_node_queue_head(host.own_node_rank);
    take(node_queue);
    store_relaxed(node_queue->has_overflowed, true);
    give_back(node_queue);
}

bool node_queue_has_overflowed(void) {
    return load_relaxed(
        ((struct node_queue *)node_segment_node_queue_head(host.own_node_rank))->has_overflowed);
}
