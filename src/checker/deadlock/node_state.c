#include "checker/deadlock/node_state.h"

#include "os/pages.h"

#include <stdlib.h>

struct snapshot_slot {
    _Atomic uint64_t sequence; /* odd while the snapshot is being written */
    _Atomic uint64_t answered_round;
    _Atomic uint32_t snapshot_size; /* 0 if it has none */
    _Atomic uint64_t stalled_ns;    /* since when, or 0 */
};

struct node_area watchdog_area = {.host_size = sizeof(struct node_state),
                                  .rank_size = sizeof(struct snapshot_slot),
                                  .sparse_size = SNAPSHOT_ROOM};

/* A slot is a sequence lock: a reader may race with the writer, so both copy word by word. */
typedef _Atomic uint64_t shared_word;

static struct snapshot_slot *slot_of(int node_rank) {
    return node_area_of_rank(&watchdog_area, node_rank);
}

bool snapshot_slot_publish(const struct snapshot *snapshot) {
    struct snapshot_slot *slot = watchdog_area.of_own_rank;
    shared_word *shared = node_area_sparse(&watchdog_area, host.own_node_rank);
    if (!pages_reserve(shared, snapshot->size))
        return false;
    const uint64_t *words = (const void *)snapshot;
    slot->sequence++;
    slot->answered_round = 0;
    for (size_t i = 0; i < snapshot->size / sizeof *words; i++)
        shared[i] = words[i];
    slot->snapshot_size = snapshot->size;
    slot->stalled_ns = snapshot->since_ns;
    slot->sequence++;
    return true;
}

void snapshot_slot_withdraw(void) {
    struct snapshot_slot *slot = watchdog_area.of_own_rank;
    slot->sequence++;
    slot->snapshot_size = 0;
    slot->stalled_ns = 0;
    slot->sequence++;
}

void snapshot_slot_answer(uint64_t round_id) {
    slot_of(host.own_node_rank)->answered_round = round_id;
}

bool snapshot_slot_is_first(void) {
    uint64_t own = slot_of(host.own_node_rank)->stalled_ns;
    for (int node_rank = 0; node_rank < host.node_size; node_rank++) {
        uint64_t theirs = slot_of(node_rank)->stalled_ns;
        if (theirs && (theirs < own || (theirs == own && node_rank < host.own_node_rank)))
            return false;
    }
    return true;
}

static bool read_snapshot_slot(int node_rank, struct snapshot *snapshot) {
    const struct snapshot_slot *slot = slot_of(node_rank);
    shared_word *shared = node_area_sparse(&watchdog_area, node_rank);
    uint64_t *words = (void *)snapshot;
    uint64_t sequence = slot->sequence;
    uint32_t size = slot->snapshot_size;
    if (sequence % 2 || size == 0)
        return false;
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = shared[i];
    snapshot->answered_round = slot->answered_round;
    return slot->sequence == sequence;
}

void snapshot_slot_gather(struct global_snapshot *snapshots) {
    struct snapshot *snapshot = malloc(SNAPSHOT_ROOM);
    for (int node_rank = 0; snapshot && node_rank < host.node_size; node_rank++)
        if (read_snapshot_slot(node_rank, snapshot))
            global_snapshot_add(snapshots, snapshot);
    free(snapshot);
}
