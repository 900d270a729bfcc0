/* Finds the ranks that can never move again, by reducing the wait-for graph.
 *
 * Every stalled rank starts as stuck. A rank with a thread whose wait might end is removed, which
 * may free others, until nothing changes. A rank that remains waits only for others that do. */
#pragma once

#include "checker/deadlock/dependency_status.h"

/* Marks each stalled rank as stuck. The caller may clear some marks before the reduction. */
void wait_graph_mark_stalled(struct global_snapshot *snapshots);

/* Returns whether stuck ranks remain, with an RMA call among them. */
bool wait_graph_reduce(struct global_snapshot *snapshots);

/* A stuck rank that blocks the wait, the waiter itself only if there is no other; or -1. */
int blocker_of(const struct global_snapshot *snapshots, const struct rank_state *waiter,
               const struct wait_fact *wait);

bool wait_is_on_window(const struct wait_fact *wait);
