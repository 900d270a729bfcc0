/* Checks that ranks make, fence and free their windows in one order. Needs sync_states_lock.
 *
 * Each rank predicts its next call from its last few, and tells its neighbours only when it was
 * wrong. Two ranks that have agreed so far predict the same, so at their first disagreement at
 * least one of them sends a message; and a program that repeats itself sends none. */
#pragma once

#include "checker/matching/sync_state.h"

/* Before the library's call. `collective` is an enum collective, with a fence's flags. */
void check_order(struct sync_state *sync, struct callsite call, uint8_t collective);

/* The part of check_order that predicts. Returns whether it had the call right. */
bool sequence_add(struct collective_sequence *sequence, const struct sequence_entry *entry,
                  uint64_t comm_id);

void read_collective(const struct matching_message *message);
