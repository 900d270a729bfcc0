/* Keeps a copy of another host's regions true. An attach needs no word: the address is missed, and
 * the copy fetched again. A detach is told to those who have a copy. All of this needs the ledgers'
 * guard. */
#pragma once

#include "checker/matching/sync_state.h"
#include "state/regions.h"

/* Takes over the copy. */
void subscribe(struct sync_state *sync, int target, struct region_table *copy, uint32_t lines);

/* With the lines `from` up to `to`. Does nothing if the copy has changed meanwhile. */
void extend_copy(struct sync_state *sync, int target, const struct region_table *more,
                 uint32_t from, uint32_t to);

void tell_of_detach(struct sync_state *sync);

void read_subscription_message(struct sync_state *sync, const struct control_message *message);
