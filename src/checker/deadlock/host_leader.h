/* A host's longest stalled rank is its leader. The leader gathers the snapshots, exchanges them
 * with the other hosts, decides or passes on the coordinator's decision, and tells of long waits.
 */
#pragma once

#include "checker/deadlock/snapshot.h"

/* `own` is this rank's snapshot. What is decided goes into the node state. */
void host_leader_tick(const struct snapshot *own, int ranks, int stall_time, uint64_t now);

/* When this rank has moved, or another leads the host. */
void host_leader_resign(void);
