/* What this process has done with each other rank of a window, for them to compare.
 *
 * One guard covers every ledger and agenda, since a letter about any of them may be opened by any
 * thread. Everything here needs it. It comes before a lock table's guard. */
#pragma once

#include "checker/matching/collective_sequence.h"
#include "mpi/rank_map.h"
#include "os/biased_lock.h"
#include "state/window.h"
#include "util/sparse_array.h"

struct group_call {
    struct callsite site;
    struct group_brief group;
};

/* Our starts that name one rank, or our posts. */
struct pairing {
    uint64_t calls;
    uint64_t nochecks; /* a bit for each, the latest lowest */
    bool is_open;
    struct group_call latest;
    struct kept_message *ahead;       /* about the opposite calls */
    struct kept_message *final_count; /* likewise, until ours are final too */
};

/* Our exposure as one rank on another host knows it, or our lock on that rank. */
struct notices {
    uint64_t heard;       /* its latest epoch of the opposite kind */
    uint64_t told;        /* our epoch in the last notice, */
    uint64_t told_having; /* and what we had heard by then */
    int credit;
};

struct lock_record {
    uint64_t number; /* 0 while not locked */
    struct callsite site;
};

struct partner {
    int rank; /* in the window */
    int world_rank;
    int node_rank; /* on this host's board, or negative */
    struct pairing sides[SIDES];
    uint64_t last_post; /* among the ledger's posts */
    struct lock_record lock;
    uint64_t exposure_when_locked;
    uint64_t exposure_when_started;
    struct notices of_lock;
    struct notices of_exposure;
    struct partner *next;
};

struct sync_state {
    uint64_t id;
    struct rank_map rank_map;
    int rank;
    bool spans_hosts;
    bool grants_at_once;   /* a lock that has returned is held */
    bool mixes_locks;      /* some locks may wait for their grant, and others not */
    struct window *window; /* NULL before and after its life */
    struct callsite created;
    struct callsite closed; /* once no start or post can follow */

    struct sparse_array partners; /* made on first use */
    struct partner *first_partner;
    struct group_call latest[SIDES]; /* with a group that was not empty */
    uint64_t posts;                  /* likewise */
    uint64_t collectives_at_post;
    bool has_noted_overlap;
    int final_counts_due;
    bool has_expired; /* it was retired long ago */

    uint64_t exposures; /* how many were opened */
    bool is_exposed;
    struct group_call exposure;
    struct exposure_slot *slot;
    bool has_listeners;
    int late_announcements;
    uint64_t locks;
    struct lock_record lock_all;

    uint64_t collectives;
    uint64_t collective_history; /* COLLECTIVE_BITS for each, the latest lowest */
    struct callsite collective_sites[COLLECTIVE_SITES]; /* by number, in a ring */
    struct collective_sequence *sequence;
    bool owns_sequence;

    UT_hash_handle hh;
};

INTERNAL struct biased_lock sync_states_lock;

INLINE _Atomic bool *sync_states_enter(void) {
    return biased_lock_enter(&sync_states_lock, thread_id());
}

/* Threads may use different windows in any order, so with them each needs an agenda of its own.
 * NULL if there is no memory. */
struct sync_state *sync_state_open(uint64_t id, const struct rank_map *rank_map, int rank,
                                   bool own_sequence);

struct sync_state *sync_state_find(uint64_t id);

/* All of them, linked by hh.next. */
struct sync_state *sync_states_first(void);

/* After its window is gone. It stays for a while, for letters and for ranks that lag. */
void sync_state_retire(struct sync_state *sync);

/* One that awaits a farewell stays on: without it, that would seem to have no partner. */
void sync_state_drop_if_settled(struct sync_state *sync);

/* True once memory has run out, after which our counts may be too low. */
bool sync_states_are_damaged(void);

COLD struct partner *partner_make(struct sync_state *sync, int rank);

INLINE struct partner *partner_if_made(const struct sync_state *sync, int rank) {
    return (struct partner *)sparse_get(&sync->partners, (unsigned)rank);
}

/* NULL if there is no memory. */
INLINE struct partner *partner_of(struct sync_state *sync, int rank) {
    struct partner *partner = partner_if_made(sync, rank);
    return LIKELY(partner) ? partner : partner_make(sync, rank);
}

static inline int sync_state_world_rank(const struct sync_state *sync) {
    return rank_map_at(&sync->rank_map, sync->rank);
}

INTERNAL int matching_message_kind;

/* Fills in the window and the sender, and enqueues the message for that rank of the window. */
void sync_state_tell(const struct sync_state *sync, int rank, struct matching_message message);

struct remote_call sync_state_remote_call(const struct sync_state *sync,
                                          const struct group_call *call, uint64_t number);

/* Of the latest call, or of the latest that named anybody if none has named this partner. */
struct remote_call pairing_remote_call(const struct sync_state *sync, const struct partner *partner,
                                       enum side side);
