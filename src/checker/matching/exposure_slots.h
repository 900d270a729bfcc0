/* Each rank's exposure epochs, in the node segment, where the other ranks of its host read them
 * without a message. The table is open-addressed by hand, since it is in shared memory. */
#pragma once

#include "checker/matching/remote_call.h"
#include "report/limits.h"
#include "transport/host.h"
#include "transport/node_area.h"

enum { EXPOSURE_SLOTS = MOST_EXPOSURES, POSTED_FLAGS = 4096 };

/* One window's latest exposure epoch. Only its rank writes it. */
struct exposure_slot {
    _Alignas(NODE_AREA_ALIGNMENT) _Atomic uint64_t window;
    _Atomic uint64_t serial; /* odd while exposed; grows over all the rank's windows */
    _Atomic uint64_t named;  /* bit r % 64 for each rank r of the group */
    struct portable_site site;
    struct group_brief group;
};

struct exposure_table {
    _Atomic bool lacks_slots; /* so that a window's absence says nothing */
    _Atomic bool probes_far;  /* so that a window may be in any slot */
    struct exposure_slot slots[EXPOSURE_SLOTS];
};

struct host_windows {
    /* Set for good once a window with that id, modulo their number, is posted on this host. */
    _Atomic bool posted[POSTED_FLAGS];
    _Atomic bool has_seen_rma; /* a rank of this host has made a window */
};

INTERNAL struct node_area exposure_area;

static inline struct host_windows *host_windows(void) {
    return exposure_area.of_host;
}

static inline struct exposure_table *exposure_table(int node_rank) {
    return node_area_of_rank(&exposure_area, node_rank);
}

/* NULL if the rank has never posted that window, or had no room to say so. */
const struct exposure_slot *exposure_find(int node_rank, uint64_t window);

/* Needs sync_states_lock. `former` is what it returned for this window before, or NULL. */
struct exposure_slot *exposure_claim(struct exposure_slot *former, uint64_t window);

/* Needs sync_states_lock. Opens the slot's epoch if it is closed, and closes it if it is open. */
void exposure_flip(struct exposure_slot *slot);

/* 0 for NULL, or if the slot has passed to another window. */
uint64_t exposure_serial(const struct exposure_slot *slot, uint64_t window);
