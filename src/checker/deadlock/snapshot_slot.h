/* Snapshots on the host's board. Only watchdogs use them. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

/* False if there is no shared memory for it. */
bool snapshot_slot_publish(const struct snapshot *snapshot);
void snapshot_slot_withdraw(void);

/* Says that the published snapshot still held after that question was read. */
void snapshot_slot_answer(uint64_t round);

/* Whether this rank has been stalled for longest, and so acts for its host. One that waits often
 * and goes on must not keep taking that over from one that is stuck. */
bool snapshot_slot_is_first(void);

void snapshot_slot_gather(struct global_snapshot *global);
