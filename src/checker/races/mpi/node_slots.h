/* The memory in which the ranks of one host keep their shadows, and leave clocks for each other. */
#pragma once

#include "checker/races/core/budget.h"
#include "checker/races/core/clock.h"

#include <stdatomic.h>

/* A key takes a slot of its own while there is room. A slot's clock only grows, so keys that share
 * one can only add order, which counts as assumed. */
#define INBOX_KEY UINT64_C(0)
#define WINDOW_KEYS (UINT64_C(1) << 63) /* beyond all addresses */

enum slot_purpose { AFTER_EXCLUSIVE_LOCK, AFTER_SHARED_LOCK, AFTER_STORES, AFTER_SYNC, PURPOSES };

INTERNAL _Atomic uint64_t *own_inbox_changes; /* counts what has been added to this rank's inbox */

/* Collective over job.everyone. False on all ranks if it fails on any. */
bool node_slots_open(void);

struct budget *node_budget(int node_rank);

/* Address space of the budget's size. */
void *node_shadow(int node_rank);

/* For a table of `slots`: the inbox, then half for the purposes of windows, then addresses.
 * Each probe gives another slot. */
size_t slot_for(uint64_t key, unsigned probe, size_t slots);

void node_slots_raise(int node_rank, uint64_t key, const tick *clock);

/* Joins the slot's clock into `clock`. */
void node_slots_read(int node_rank, uint64_t key, tick *clock);
