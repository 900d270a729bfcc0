/* Whether ranks agree on their collective calls on windows. Needs the ledgers' guard. */
#pragma once

#include "checker/matching/sync_state.h"

/* Before the library's call. `meeting` is an enum meeting, with a fence's flags. */
void check_order(struct ledger *ledger, struct callsite call, uint8_t meeting);

void read_appointment(const struct letter *letter);
