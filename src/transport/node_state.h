/* The memory in which the ranks of one host see each other's state without a message. */
#pragma once

#include "checker/matching/remote_call.h"
#include "report/limits.h"
#include "report/node_findings.h"
#include "state/regions.h"
#include "transport/host.h"
#include "util/arithmetic.h"

enum {
    EXPOSURE_SLOTS = MOST_EXPOSURES,
    POSTED_FLAGS = 4096,
    SNAPSHOT_ROOM = 2 << 20,
    REGIONS_ROOM = 2 << 20,
    LOANS = 16,
    LOAN_ROOM = 64 << 10,
    NODE_RANK_ROOM = SNAPSHOT_ROOM + REGIONS_ROOM + LOANS * LOAN_ROOM,
    NODE_STATE_LINE = 128,
};

/* One window's latest exposure epoch. Only its rank writes it. */
struct exposure_slot {
    _Alignas(NODE_STATE_LINE) _Atomic uint64_t window;
    _Atomic uint64_t serial; /* odd while exposed; grows over all the rank's windows */
    _Atomic uint64_t named;  /* bit r % 64 for each rank r of the group */
    struct portable_site site;
    struct group_brief group;
};

struct node_rank_state {
    _Alignas(NODE_STATE_LINE) _Atomic uint64_t doorbell; /* letters sent to it from this host */
    _Atomic bool lacks_slots;     /* so that a window's absence says nothing */
    _Atomic bool probes_far;      /* so that a window may be in any slot */
    _Atomic int borrowers[LOANS]; /* see host_memory_lend */
    /* The watchdog's part. `edition` is odd while the snapshot is being written. */
    _Alignas(NODE_STATE_LINE) _Atomic uint64_t edition;
    _Atomic uint64_t answered;
    _Atomic uint32_t snapshot_size; /* 0 if it has none */
    _Atomic uint64_t stalled_ns;    /* since when, or 0 */
    struct exposure_slot exposures[EXPOSURE_SLOTS];
};

enum job_fate {
    FATE_NONE,
    FATE_DEADLOCK,
    FATE_LEFT_RUNNING, /* a deadlock, under --deadlock report */
    FATE_HANG,         /* an error, and then no progress */
};

struct node_state {
    /* Set for good once a window with that id, modulo their number, is posted on this host. */
    _Atomic bool posted[POSTED_FLAGS];
    _Atomic bool has_seen_rma;
    _Atomic uint64_t told_wait_ns;   /* the longest wait that this host has printed */
    _Atomic uint64_t lock_wanted_ns; /* when a stalled rank last said that it waits for a lock */
    _Atomic uint64_t round;
    _Atomic uint32_t folder_visits; /* waits that led to the shared folder, and are over */
    _Atomic uint32_t fate;          /* what the watchdogs have found */
    _Atomic int32_t reporter;       /* the rank that prints the summary */
    _Atomic uint64_t ends_at_ns;    /* when the ranks exit; otherwise 0 */
    struct node_findings node_findings;
    struct node_rank_state
        node_size[]; /* and after them, room for each one's snapshot, regions and loans */
};

INTERNAL struct node_state *node_state;

_Static_assert(REGION_TABLE_BYTES <= REGIONS_ROOM, "the table has to fit");

/* The rooms come last, so that their pages need be reserved only by a rank that fills them. */
static inline size_t node_state_rooms_at(int node_size) {
    enum { LARGEST_PAGE = 64 << 10 };
    return round_up(sizeof *node_state + (size_t)node_size * sizeof(struct node_rank_state),
                    LARGEST_PAGE);
}

static inline struct node_rank_state *own_node_rank(void) {
    return &node_state->node_size[host.own_node_rank];
}

static inline char *node_state_snapshot(int node_rank) {
    return (char *)node_state + node_state_rooms_at(host.node_size) +
           (size_t)node_rank * NODE_RANK_ROOM;
}

static inline struct region_table *node_state_regions(int node_rank) {
    return (struct region_table *)(void *)(node_state_snapshot(node_rank) + SNAPSHOT_ROOM);
}

static inline char *node_state_loan(int node_rank, int loan) {
    return node_state_snapshot(node_rank) + SNAPSHOT_ROOM + REGIONS_ROOM + (size_t)loan * LOAN_ROOM;
}

/* NULL if the rank has never posted that window, or had no room to say so. */
const struct exposure_slot *exposure_find(int node_rank, uint64_t window);

/* Needs the ledgers' guard. `former` is what it returned for this window before, or NULL. */
struct exposure_slot *exposure_claim(struct exposure_slot *former, uint64_t window);

/* Likewise. Opens the slot's epoch if it is closed, and closes it if it is open. */
void exposure_flip(struct exposure_slot *slot);

/* 0 for NULL, or if the slot has passed to another window. */
uint64_t exposure_serial(const struct exposure_slot *slot, uint64_t window);
