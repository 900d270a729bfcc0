/* Which ranks of a scene can never move again.
 *
 * It begins with every rank that stands still, and lets go of each one that has a thread whose wait
 * might end, until none is left to let go. So a rank is stuck only for want of other stuck ranks.
 */
#pragma once

#include "checker/deadlock/dependency_status.h"

/* Marks the ranks that stand still as suspects. The caller may then acquit some. */
void suspect_all(struct global_snapshot *global);

/* Returns whether some remain, with an RMA call among them. */
bool find_stuck(struct global_snapshot *global);

/* A stuck rank for which a stuck thread waits, its own only if there is no other; or -1. */
int culprit_of(const struct global_snapshot *global, const struct state *state,
               const struct wait_fact *wait);

bool wait_is_on_window(const struct wait_fact *wait);
