/* Rules out a phantom deadlock. Snapshots are of different moments, and a lock may have changed
 * hands between them. So once they show a deadlock, a confirmation round starts. Only the ranks
 * that answer it without having moved count: all of those were in their calls at its start. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

/* All zeros is none under way. */
struct confirmation {
    uint64_t *suspect_positions; /* for each suspect; 0 for other ranks */
    uint64_t opened_ns;
    uint64_t round_id; /* 0 until the round starts */
};

/* Takes the next step. Returns true once the ranks marked as stuck are proven to be. */
bool confirmation_advance(struct confirmation *confirmation, struct global_snapshot *snapshots,
                          uint64_t now);

/* The lowest rank with an unrepaired error that is idle, or -1. */
int first_with_error(const struct global_snapshot *snapshots);

/* After confirmation_advance. Whether every rank is idle and one has an error, and all have said so
 * in one round. A deadlock that is about to be proven comes first. */
bool confirmation_confirms_hang(struct confirmation *confirmation,
                                const struct global_snapshot *snapshots, uint64_t now);

void confirmation_drop(struct confirmation *confirmation);
