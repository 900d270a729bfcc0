#include "checker/deadlock/snapshot_slot.h"

#include "os/pages.h"
#include "checker/deadlock/node_state.h"

#include <stdlib.h>
#include <string.h>

/* Word by word, since a reader may race with the writer and find that out only afterwards. */
typedef _Atomic uint64_t shared_word;

static shared_word *words_of(int node_rank) {
    return (shared_word *)(void *)node_state_snapshot(node_rank);
}

bool snapshot_slot_publish(const struct snapshot *snapshot) {
    if (!pages_reserve(node_state_snapshot(host.own_node_rank), snapshot->size)) {
        snapshot_slot_withdraw();
        return false;
    }
    const uint64_t *words = (const void *)snapshot;
    own_node_rank()->edition++;
    own_node_rank()->answered = 0;
    for (size_t i = 0; i < snapshot->size / sizeof *words; i++)
        words_of(host.own_node_rank)[i] = words[i];
    own_node_rank()->snapshot_size = snapshot->size;
    own_node_rank()->stalled_ns = snapshot->since_ns;
    own_node_rank()->edition++;
    return true;
}

void snapshot_slot_withdraw(void) {
    own_node_rank()->edition++;
    own_node_rank()->snapshot_size = 0;
    own_node_rank()->stalled_ns = 0;
    own_node_rank()->edition++;
}

void snapshot_slot_answer(uint64_t round) {
    own_node_rank()->answered = round;
}

bool snapshot_slot_is_first(void) {
    uint64_t own = own_node_rank()->stalled_ns;
    for (int node_rank = 0; node_rank < host.node_size; node_rank++) {
        uint64_t theirs = node_rank_state(node_rank)->stalled_ns;
        if (theirs && (theirs < own || (theirs == own && node_rank < host.own_node_rank)))
            return false;
    }
    return true;
}

static bool read_snapshot_slot(int node_rank, struct snapshot *snapshot) {
    uint64_t *words = (void *)snapshot;
    uint64_t edition = node_rank_state(node_rank)->edition;
    uint32_t size = node_rank_state(node_rank)->snapshot_size;
    if (edition % 2 || size == 0)
        return false;
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = words_of(node_rank)[i];
    snapshot->answered = node_rank_state(node_rank)->answered;
    return node_rank_state(node_rank)->edition == edition;
}

void snapshot_slot_gather(struct global_snapshot *global) {
    struct snapshot *snapshot = malloc(SNAPSHOT_ROOM);
    for (int node_rank = 0; snapshot && node_rank < host.node_size; node_rank++)
        if (read_snapshot_slot(node_rank, snapshot))
            global_snapshot_add(global, snapshot);
    free(snapshot);
}
