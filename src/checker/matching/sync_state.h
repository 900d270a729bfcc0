/* What this process has done with each other rank of a window, for them to compare.
 *
 * sync_states_lock covers all of it, since any thread may receive a message about any window.
 * Everything here needs that lock, which comes before a lock table's. */
#pragma once

#include "checker/matching/remote_call.h"
#include "mpi/rank_map.h"
#include "os/biased_lock.h"
#include "state/window.h"
#include "transport/host.h"
#include "util/sparse_array.h"
#include "util/uthash_config.h"

enum message_topic {
    MESSAGE_ASSERTION,   /* a start or post that may disagree with its partner on NOCHECK */
    MESSAGE_FINAL_COUNT, /* the last start or post that named the receiver */
    MESSAGE_COLLECTIVE,  /* a collective call that the sender's earlier ones did not predict */
    MESSAGE_LOCKED,      /* the sender has the receiver locked */
    MESSAGE_EXPOSED,     /* the sender's window is exposed */
};

/* What one rank tells another, through the control channel. */
struct matching_message {
    uint64_t window;
    /* For a collective call, the id of its sequence. For a lock or an exposure, the receiver's
     * latest epoch that the sender had heard of. */
    uint64_t reference;
    struct remote_call call;
    int32_t sender; /* its rank in the window */
    uint8_t topic;
    uint8_t side;
    bool is_early; /* a NOCHECK start that found its target not exposed */
};

/* A list of messages about calls that this rank has yet to make, oldest first. */
struct kept_message {
    struct matching_message message;
    struct kept_message *next;
};

/* Drops the message if the list is long: the older ones will show the same fault. */
void kept_add(struct kept_message **list, const struct matching_message *message);

/* Takes out the oldest message about call `number` or an earlier one. */
bool kept_take(struct kept_message **list, uint64_t number, struct matching_message *message);

/* A start or a post. */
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
    struct kept_message *final_count; /* of those, until ours are final too */
};

/* Our exposure as one rank on another host knows it, or our lock on that rank. */
struct notices {
    uint64_t heard;       /* its latest epoch of the opposite kind */
    uint64_t told;        /* our epoch in the last notice, */
    uint64_t told_having; /* and what we had heard by then */
    int credit;           /* how many more of our epochs it is to be told of */
};

struct lock_record {
    uint64_t number; /* 0 while not locked */
    struct callsite site;
};

/* Another rank of the window, or this one. */
struct partner {
    int rank; /* in the window */
    int world_rank;
    int node_rank; /* negative for a rank on another host */
    struct pairing sides[SIDES];
    uint64_t last_post; /* its number among the window's posts */
    struct lock_record lock;
    uint64_t exposure_when_locked;
    uint64_t exposure_when_started;
    struct notices of_lock;
    struct notices of_exposure;
    struct partner *next;
};

enum { SEQUENCE_ENTRIES_KEPT = 16, PREDICTION_BITS = 6 };

/* The collective calls on the windows of one set of ranks, for order.c. All zeros is empty. */
struct collective_sequence {
    uint64_t id; /* the hash of their rank map; 0 if it belongs to one window */
    uint64_t count;
    uint64_t context; /* a few bits of each of the last calls */
    struct sequence_entry {
        uint64_t window;
        struct callsite site;
        uint8_t collective;
    } recent[SEQUENCE_ENTRIES_KEPT]; /* by number, in a ring */
    uint64_t newest_windows[2];      /* the latest first */
    uint64_t predictions[1 << PREDICTION_BITS];
    struct kept_message *ahead;
    bool is_broken; /* after a call out of order, all the rest would seem so too */
    UT_hash_handle hh;
};

struct sync_state {
    uint64_t id;
    uint64_t comm_id;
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
    uint64_t posts;                  /* how many had such a group */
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

    UT_hash_handle hh;
};

INTERNAL struct biased_lock sync_states_lock;
INTERNAL struct sync_state *sync_states; /* linked by hh.next */
INTERNAL bool sync_states_are_damaged;   /* memory has run out, so our counts may be too low */

INLINE _Atomic bool *sync_states_enter(void) {
    return biased_lock_enter(&sync_states_lock, thread_id());
}

/* Threads may use different windows in any order, so with them each needs a sequence of its own.
 * NULL if there is no memory. */
struct sync_state *sync_state_open(uint64_t id, const struct rank_map *rank_map, int rank,
                                   bool own_sequence);

/* Finds or makes the one for all windows of a rank map. NULL if there is no memory. */
struct collective_sequence *sequence_of(uint64_t rank_map_hash);

struct sync_state *sync_state_find(uint64_t id);

/* After the window is gone. The state stays for a while, for late messages and ranks that lag. */
void sync_state_retire(struct sync_state *sync);

/* An expired state stays until its final counts have come, which would otherwise seem unmatched. */
void sync_state_drop_if_settled(struct sync_state *sync);

COLD struct partner *partner_make(struct sync_state *sync, int rank);

INLINE struct partner *partner_if_made(const struct sync_state *sync, int rank) {
    return (struct partner *)sparse_get(&sync->partners, (unsigned)rank);
}

/* NULL if there is no memory. */
INLINE struct partner *partner_of(struct sync_state *sync, int rank) {
    struct partner *partner = partner_if_made(sync, rank);
    return LIKELY(partner) ? partner : partner_make(sync, rank);
}

static inline struct portable_site own_site(struct callsite call) {
    return portable_site_of(call, host.ranks[host.own_node_rank]);
}

INTERNAL int matching_message_kind;

/* Fills in the window and the sender, and enqueues the message for that rank of the window. */
void sync_state_tell(const struct sync_state *sync, int rank, struct matching_message message);

struct remote_call group_remote_call(const struct group_call *call, uint64_t number);

/* Of the latest call, or of the latest that named anybody if none has named this partner. */
struct remote_call pairing_remote_call(const struct sync_state *sync, const struct partner *partner,
                                       enum side side);
