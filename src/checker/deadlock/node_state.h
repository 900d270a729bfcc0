/* The watchdogs' area of the node segment. */
#pragma once

#include "transport/host.h"
#include "transport/node_area.h"

#include <stdatomic.h>
#include <stdint.h>

enum { SNAPSHOT_ROOM = 2 << 20 };

struct node_rank_state {
    _Atomic uint64_t edition; /* odd while the snapshot is being written */
    _Atomic uint64_t answered;
    _Atomic uint32_t snapshot_size; /* 0 if it has none */
    _Atomic uint64_t stalled_ns;    /* since when, or 0 */
};

enum job_fate {
    FATE_NONE,
    FATE_DEADLOCK,
    FATE_LEFT_RUNNING, /* a deadlock, under --deadlock report */
    FATE_HANG,         /* an error, and then no progress */
};

struct node_state {
    _Atomic uint64_t told_wait_ns;   /* the longest wait that this host has printed */
    _Atomic uint64_t lock_wanted_ns; /* when a stalled rank last said that it waits for a lock */
    _Atomic uint64_t round;
    _Atomic uint32_t folder_visits; /* waits that led to the shared folder, and are over */
    _Atomic uint32_t fate;          /* what the watchdogs have found */
    _Atomic int32_t reporter;       /* the rank that prints the summary */
    _Atomic uint64_t ends_at_ns;    /* when the ranks exit; otherwise 0 */
};

INTERNAL struct node_area watchdog_area;

static inline struct node_state *node_state(void) {
    return watchdog_area.of_host;
}

static inline struct node_rank_state *node_rank_state(int node_rank) {
    return node_area_of_rank(&watchdog_area, node_rank);
}

static inline struct node_rank_state *own_node_rank(void) {
    return watchdog_area.of_own_rank;
}

static inline char *node_state_snapshot(int node_rank) {
    return node_area_sparse(&watchdog_area, node_rank);
}
