/* Snapshots on the host's board. Only watchdogs use them. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

/* False if there is no shared memory for it. */
bool desk_publish(const struct snapshot *snapshot);
void desk_withdraw(void);

/* Says that the published snapshot still held after that question was read. */
void desk_answer(uint64_t question);

/* Whether this rank has been stalled for longest, and so acts for its host. One that waits often
 * and goes on must not keep taking that over from one that is stuck. */
bool desk_is_first(void);

void desk_gather(struct scene *scene);
