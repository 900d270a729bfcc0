/* The slots in which ranks leave clocks for each other. A host's are in its node segment, beside
 * its ranks' shadows. Those for all windows that span hosts are in one hidden window. */
#pragma once

#include "checker/races/core/shadow.h"

/* A key takes a slot of its own while there is room. A slot's clock only grows, so keys that share
 * one can only add order, which counts as assumed. */
#define INBOX_KEY UINT64_C(0)
#define WINDOW_KEYS (UINT64_C(1) << 63) /* beyond all addresses */

enum slot_purpose { AFTER_EXCLUSIVE_LOCK, AFTER_SHARED_LOCK, AFTER_STORES, AFTER_SYNC, PURPOSES };

INTERNAL _Atomic uint64_t *own_inbox_changes; /* counts what has been added to this rank's inbox */

/* Collective over job.everyone. False on all ranks if it fails on any. */
bool node_slots_open(void);

struct shadow node_shadow(int node_rank);

void node_slots_raise(int node_rank, uint64_t key, const tick *clock);

/* Joins the slot's clock into `clock`. */
void node_slots_read(int node_rank, uint64_t key, tick *clock);

/* Counts what has been added to this rank's remote inbox. NULL unless those slots are open. */
INTERNAL _Atomic tick *remote_inbox_changes;

/* Collective over job.everyone. They are open on all ranks or on none. */
void remote_slots_open(void);
void remote_slots_close(void);

/* Raising and fetching block, and use KEY_WORDS after the clock. `target` is a world rank. A fetch
 * returns whether the slot has had another key's clock. */
void remote_slots_raise(int target, uint64_t key, tick *clock);
bool remote_slots_fetch(int target, uint64_t key, tick *fetched);

/* Joins this rank's inbox into `clock`. */
void remote_slots_read_inbox(tick *clock);
