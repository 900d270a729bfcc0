#include "checker/races/mpi/node_segment.h"

#include "checker/races/core/thread_state.h"
#include "mpi/job.h"
#include "transport/host.h"
#include "transport/host_memory.h"
#include "util/arithmetic.h"
#include "util/hash.h"

enum { LINE = 128, HEAD_ROOM = 2 * LINE, LARGEST_PAGE = 64 << 10, SLOTS_ROOM = 4 * LARGEST_PAGE };

_Static_assert(SLOTS_ROOM / ((MOST_CLOCK_ENTRIES + LINE) * sizeof(tick)) > 16,
               "enough to tell keys apart");

enum { PROBES = 8, UNSHARED = 1 };

struct slot {
    _Atomic uint64_t tag; /* of the first key to come; 0 until then */
    _Atomic tick times[];
};

_Atomic uint64_t *own_bell;

/* Each seat has its bell and budget, the head of its mailbox, its slots, its shadow and its
 * mailbox. */
static char *node_size;
static size_t node_rank_size;
static size_t slot_size;
static size_t slot_count;

bool node_segment_open(void) {
    slot_size = round_up(sizeof(struct slot) + clock_bytes(), LINE / 2);
    slot_count = (SLOTS_ROOM - HEAD_ROOM) / slot_size;
    node_rank_size = SLOTS_ROOM + round_up(budget_size, LARGEST_PAGE) + NODE_QUEUE_ROOM;
    MPI_Comm neighbours;
    library.Comm_split(job.everyone, host.ranks[0], job.rank, &neighbours);
    struct host_memory memory;
    size_t reserved = SLOTS_ROOM + LINE;
    struct host_memory_request request = {.size = (size_t)host.node_size * node_rank_size,
                                          .own_start = (size_t)host.own_node_rank * node_rank_size,
                                          .own_size = reserved,
                                          .spare =
                                              (size_t)host.node_size * (node_rank_size - reserved)};
    int failure = host_memory_map(&memory, neighbours, &request);
    library.Comm_free(&neighbours);
    if (!failure) {
        node_size = memory.base;
        own_bell = (void *)(node_size + request.own_start);
        own_budget = node_segment_budget(host.own_node_rank);
    }
    return !highest_of_all(failure, job.everyone);
}

struct budget *node_segment_budget(int node_rank) {
    return (void *)(node_size + (size_t)node_rank * node_rank_size + LINE / 2);
}

void *node_segment_shadow(int node_rank) {
    return node_size + (size_t)node_rank * node_rank_size + SLOTS_ROOM;
}

void *node_segment_node_queue_head(int node_rank) {
    return node_size + (size_t)node_rank * node_rank_size + LINE;
}

char *node_segment_node_queue(int node_rank) {
    return node_size + (size_t)(node_rank + 1) * node_rank_size - NODE_QUEUE_ROOM;
}

static size_t spread(uint64_t key, unsigned probe, size_t count) {
    return (size_t)((hash_mix(probe, key) >> 32) * count >> 32);
}

size_t slot_for(uint64_t key, unsigned probe, size_t slots) {
    size_t windows = slots / PURPOSES / 2;
    size_t first_address = 1 + windows * PURPOSES;
    if (key & WINDOW_KEYS)
        return 1 + spread(key / PURPOSES, probe, windows) * PURPOSES + key % PURPOSES;
    return key == INBOX_KEY ? 0 : first_address + spread(key, probe, slots - first_address);
}

static uint64_t tag_of(uint64_t key) {
    return hash_mix(0, key) | 2 | UNSHARED;
}

/* The key's own slot, or an empty one, or else the last that was tried. */
static struct slot *slot_of(int node_rank, uint64_t key, bool takes_it) {
    const uint64_t own = tag_of(key);
    struct slot *slot = NULL;
    for (unsigned probe = 0; probe < PROBES; probe++) {
        slot = (void *)(node_size + (size_t)node_rank * node_rank_size + HEAD_ROOM +
                        slot_for(key, probe, slot_count) * slot_size);
        uint64_t tag = load_relaxed(slot->tag);
        if ((!tag && (!takes_it || atomic_compare_exchange_strong(&slot->tag, &tag, own))) ||
            (tag | UNSHARED) == own)
            return slot;
    }
    if (takes_it)
        slot->tag &= ~(uint64_t)UNSHARED;
    return slot;
}

/* What the program does next may be a plain store, which must not be seen first. */
void node_segment_raise(int node_rank, uint64_t key, const tick *clock) {
    _Atomic tick *slot = slot_of(node_rank, key, true)->times;
    for (int i = 0, width = clock_shape.width; i < width; i++)
        for (tick old = load_relaxed(slot[i]);
             old < clock[i] && !atomic_compare_exchange_weak(&slot[i], &old, clock[i]);)
            continue;
    if (key == INBOX_KEY)
        ++*(_Atomic uint64_t *)(void *)(node_size + (size_t)node_rank * node_rank_size);
    atomic_thread_fence(memory_order_acq_rel);
}

void node_segment_read(int node_rank, uint64_t key, tick *clock) {
    atomic_thread_fence(memory_order_acquire);
    const struct slot *slot = slot_of(node_rank, key, false);
    const uint64_t tag = load_relaxed(slot->tag);
    if (!tag || (tag & UNSHARED && tag != tag_of(key)))
        return;
    thread_states.assumed += !(tag & UNSHARED);
    for (int i = 0, width = clock_shape.width; i < width; i++) {
        tick time = load_relaxed(slot->times[i]);
        clock[i] = time > clock[i] ? time : clock[i];
    }
}
