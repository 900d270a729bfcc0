#include "checker/deadlock/snapshot_slot.h"

#include "os/pages.h"
#include "transport/node_state.h"

#include <stdlib.h>
#include <string.h>

/* Word by word, since a reader may race with the writer and find that out only afterwards. */
typedef _Atomic uint64_t shared_word;

static shared_word *words_of(int seat) {
    return (shared_word *)(void *)board_snapshot(seat);
}

bool desk_publish(const struct snapshot *snapshot) {
    if (!pages_reserve(board_snapshot(host.own_seat), snapshot->size)) {
        desk_withdraw();
        return false;
    }
    const uint64_t *words = (const void *)snapshot;
    own_seat()->edition++;
    own_seat()->answered = 0;
    for (size_t i = 0; i < snapshot->size / sizeof *words; i++)
        words_of(host.own_seat)[i] = words[i];
    own_seat()->snapshot_size = snapshot->size;
    own_seat()->stalled_ns = snapshot->since_ns;
    own_seat()->edition++;
    return true;
}

void desk_withdraw(void) {
    own_seat()->edition++;
    own_seat()->snapshot_size = 0;
    own_seat()->stalled_ns = 0;
    own_seat()->edition++;
}

void desk_answer(uint64_t question) {
    own_seat()->answered = question;
}

bool desk_is_first(void) {
    uint64_t own = own_seat()->stalled_ns;
    for (int seat = 0; seat < host.seats; seat++) {
        uint64_t theirs = board->seats[seat].stalled_ns;
        if (theirs && (theirs < own || (theirs == own && seat < host.own_seat)))
            return false;
    }
    return true;
}

static bool read_desk(int seat, struct snapshot *snapshot) {
    uint64_t *words = (void *)snapshot;
    uint64_t edition = board->seats[seat].edition;
    uint32_t size = board->seats[seat].snapshot_size;
    if (edition % 2 || size == 0)
        return false;
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = words_of(seat)[i];
    snapshot->answered = board->seats[seat].answered;
    return board->seats[seat].edition == edition;
}

void desk_gather(struct scene *scene) {
    struct snapshot *snapshot = malloc(SNAPSHOT_ROOM);
    for (int seat = 0; snapshot && seat < host.seats; seat++)
        if (read_desk(seat, snapshot))
            scene_add(scene, snapshot);
    free(snapshot);
}
