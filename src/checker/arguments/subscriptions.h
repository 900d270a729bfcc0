/* Keeps a copy of another host's regions true. An attach needs no word: the address is missed, and
 * the copy fetched again. A detach is told to those who have a copy. All of this needs the ledgers'
 * guard. */
#pragma once

#include "checker/matching/sync_state.h"
#include "state/regions.h"

/* Takes over the copy. */
void subscribe(struct ledger *ledger, int target, struct region_table *copy, uint32_t lines);

/* With the lines `from` up to `to`. Does nothing if the copy has changed meanwhile. */
void extend_copy(struct ledger *ledger, int target, const struct region_table *more, uint32_t from,
                 uint32_t to);

void tell_of_detach(struct ledger *ledger);

void read_subscription_letter(struct ledger *ledger, const struct letter *letter);
