/* Whether ranks agree on their collective calls on windows. Needs the ledgers' guard. */
#pragma once

#include "checker/matching/sync_state.h"

/* Before the library's call. `collective` is an enum meeting, with a fence's flags. */
void check_order(struct sync_state *sync, struct callsite call, uint8_t collective);

void read_sequence_entry(const struct matching_message *message);
