/* Tells of long waits that may be innocent. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

/* Keeps this rank's state on file after a while, in case it is killed. */
void record_waits(const struct snapshot *snapshot, int ranks, bool has_changed, uint64_t now);

/* Removes that file, when the wait is over. */
void withdraw_waits(void);

/* Whether one of this host's ranks has waited for so long that print_stalls is due. */
bool stalls_are_due(const struct global_snapshot *snapshots, int stall_time, uint64_t now);

/* Prints what this host's ranks wait for. The snapshots may include other hosts' too. */
void print_stalls(const struct global_snapshot *snapshots, const char *library, uint64_t now);
