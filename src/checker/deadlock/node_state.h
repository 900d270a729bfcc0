/* The watchdogs' area of the node segment: a slot for each rank's snapshot, and a host state. */
#pragma once

#include "checker/deadlock/global_snapshot.h"
#include "os/clock.h"
#include "transport/host.h"
#include "transport/node_area.h"

/* How often a watchdog wakes. */
#define TICK (250 * MILLISECOND)

enum { SNAPSHOT_ROOM = 2 << 20 };

enum job_outcome {
    OUTCOME_NONE,
    OUTCOME_DEADLOCK,
    OUTCOME_LEFT_RUNNING, /* a deadlock, under --deadlock report */
    OUTCOME_HANG,         /* an error, and then no progress */
};

struct node_state {
    _Atomic uint64_t printed_wait_ns; /* the longest wait that this host has printed */
    _Atomic uint64_t lock_wanted_ns;  /* when a stalled rank last said that it waits for a lock */
    _Atomic uint64_t round_id;        /* the confirmation round under way, or 0 */
    _Atomic uint32_t folder_visits;   /* waits that led to the shared folder, and are over */
    _Atomic uint32_t outcome;         /* what the watchdogs have found */
    _Atomic int32_t reporter;         /* the rank that prints the summary */
    _Atomic uint64_t ends_at_ns;      /* when the ranks exit; otherwise 0 */
};

INTERNAL struct node_area watchdog_area;

static inline struct node_state *node_state(void) {
    return watchdog_area.of_host;
}

/* False if there is no shared memory for the snapshot. */
bool snapshot_slot_publish(const struct snapshot *snapshot);
void snapshot_slot_withdraw(void);

/* Says that the published snapshot still held after that round had started. */
void snapshot_slot_answer(uint64_t round_id);

/* Whether this rank has been stalled for longest, and so leads its host. A rank that waits often
 * and goes on must not keep taking that over from one that is stuck. */
bool snapshot_slot_is_first(void);

void snapshot_slot_gather(struct global_snapshot *snapshots);
