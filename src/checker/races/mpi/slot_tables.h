/* The slots in which ranks leave clocks for each other. A host's are in its node segment, beside
 * its ranks' shadows. Those for all windows that span hosts are in one hidden window. */
#pragma once

#include "checker/races/core/shadow.h"
#include "checker/races/core/thread_state.h"

/* A key takes a slot of its own while there is room. A slot's clock only grows, so keys that share
 * one can only add order, which counts as assumed. */
#define INBOX_KEY UINT64_C(0)
#define WINDOW_KEYS (UINT64_C(1) << 63) /* beyond all addresses */

enum { KEY_BYTES = 4 }; /* The key of a flag is its address, rounded down to a multiple. */

enum slot_purpose {
    AFTER_EXCLUSIVE_LOCK,
    AFTER_SHARED_LOCK,
    AFTER_STORES,
    AFTER_WIDE_FLAGS,
    PURPOSES
};

INTERNAL _Atomic uint64_t *own_inbox_changes; /* counts what has been added to this rank's inbox */

INTERNAL _Atomic uint64_t *shared_sample_number; /* one for the host */

/* Collective over job.everyone. False on all ranks if it fails on any. */
bool node_slots_open(void);

struct shadow node_shadow(int node_rank);

/* Returns whether the slot has gained anything. */
bool node_slots_raise(int node_rank, uint64_t key, const tick *clock);

/* Joins the slot's clock into `clock`. */
void node_slots_read(int node_rank, uint64_t key, tick *clock);

/* Returns whether the slot had news for the thread. */
bool node_slots_acquire(int node_rank, uint64_t key, struct thread_state *thread);

/* At the `memory` level, counts this rank's threads that may have made accesses which are not on
 * record yet. */
void count_unsubmitted_accesses(int change);
bool has_unsubmitted_accesses(int node_rank);

/* Grows with each addition to this rank's remote inbox. NULL unless those slots are open. */
INTERNAL _Atomic tick *remote_inbox_changes;

/* Collective over job.everyone. They are open on all ranks or on none. */
void remote_slots_open(void);
void remote_slots_close(void);

/* A slot to raise with `clock`, or to join into it. */
struct slot_access {
    uint64_t key;
    tick *clock;
    bool raises;
};

/* Makes all the accesses in one round trip to a world rank, raises first. Reads may follow only a
 * single raise, of a lock's slot, and do not see it. Reads of this rank's own slots make no MPI
 * call. Returns whether a slot that was read has had another key's clock. */
bool remote_slots_access(int target, const struct slot_access *accesses, size_t count);
