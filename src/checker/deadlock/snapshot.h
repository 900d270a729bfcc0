/* A waiting rank's state as one run of bytes: a header, and then facts in any order. All ranks in
 * a snapshot are of MPI_COMM_WORLD. A snapshot passes only between processes of one job. */
#pragma once

#include "checker/matching/mismatches.h"
#include "state/traffic.h"
#include "state/wait_dependency.h"
#include "util/arithmetic.h"

#include <string.h>

/* Why a stalled rank might still move, and so has no part in a proof. */
enum doubt {
    DOUBT_NONE,
    DOUBT_THREAD,
    DOUBT_SIGNAL,
    DOUBT_TIMER,
    DOUBT_CHILD,
    DOUBT_USER_THREADS,
    DOUBT_CALLBACK,
    DOUBT_ROOM,
};

struct snapshot {
    uint32_t size; /* with the facts */
    int32_t rank;
    uint64_t position_hash;  /* changes whenever any of its threads moves; 0 if one can */
    uint64_t answered_round; /* the latest round in which the rank had not moved */
    uint64_t since_ns; /* of its longest wait, by its host's clock; 0 if it only shows its locks */
    uint64_t outside_ns; /* for how long it has made no call that we follow */
    bool doubts_traffic;
    bool has_uncounted_wildcards;
    bool is_in_rma;
    bool wants_lock;
    bool is_idle;   /* it has made no progress for the stall time; only known under --enforce */
    bool has_error; /* one that is not repaired; only known once it is idle */
    bool outlives_deadlock;
    uint8_t doubt;
};

enum fact_kind {
    FACT_WAIT,
    FACT_COMM,
    FACT_RANK_MAP,
    FACT_WINDOW,
    FACT_PAIR,
    FACT_HOLD,
    FACT_FLOW,
    FACT_POLL,
    FACT_SWAP,
    FACT_STACK /* a struct shared_stack, for the ranks of other hosts */
};

/* The first three fields are the fact's key. Its body follows. */
struct fact {
    uint64_t subject;
    int32_t peer;
    uint16_t kind;
    uint32_t size; /* with the body */
};

/* Whether a wait needs all its dependencies (the AND model), or any one (OR), or only polls. */
enum wait_mode { NEEDS_ALL, NEEDS_ANY, POLLS };

/* One for each waiting thread; the key's peer is the thread. */
struct wait_fact {
    struct portable_site site; /* It has a stack at the latest once a deadlock is suspected. */
    uint32_t mode;
    uint32_t dependency_count;
    struct wait_dependency dependencies[];
};

#define FOR_EACH_DEPENDENCY(each, wait)                                                            \
    for (const struct wait_dependency *(each) = (wait)->dependencies;                              \
         (each) < (wait)->dependencies + (wait)->dependency_count; (each)++)

struct comm_fact {
    uint64_t entered; /* how many collective calls */
};

/* For a communicator or window that the rank waits on. */
struct rank_map_fact {
    int32_t count;
    int32_t first;
    int32_t stride;
    int32_t is_listed;
    int32_t ranks[];
};

struct window_fact {
    uint64_t collectives;
    uint64_t collective_history;
    struct portable_site collective_sites[COLLECTIVE_SITES]; /* the latest first */
    struct window_label label;
    struct remote_call latest[SIDES];
    bool is_closed;
    bool mixes_locks;
};

/* None for a peer that no start or post has named. */
struct pair_fact {
    struct remote_call latest[SIDES];
    uint64_t nochecks[SIDES];
    bool is_open[SIDES];
};

/* The key's peer is the target, or ANY_PEER for all. */
struct hold_fact {
    struct portable_site site;
    bool exclusive;
    bool has_returned; /* from the lock call */
    uint8_t grant;     /* an enum grant */
};

/* What a thread keeps reading in a window, or what a compare-and-swap has offered. */
struct cell_fact {
    struct portable_site site;
    int64_t displacement;
    int64_t value;
    int32_t target; /* ANY_PEER for a thread that only calls MPI_Win_sync */
};

/* The messages to and from the key's peer, as state/traffic.h sums them. */
struct flow_fact {
    uint64_t sums[2][TRAFFIC_BUCKETS];
    bool doubted;
};

/* Writes into `snapshot`, which has `room` bytes. */
struct snapshot_writer {
    struct snapshot *snapshot;
    size_t room;
    bool overflowed;
};

/* Returns the zeroed body, or NULL if there is no room. */
static inline void *snapshot_add(struct snapshot_writer *writer, enum fact_kind kind,
                                 uint64_t subject, int peer, size_t body_size) {
    size_t size = sizeof(struct fact) + round_up(body_size, sizeof(uint64_t));
    if (size > writer->room - writer->snapshot->size) {
        writer->overflowed = true;
        return NULL;
    }
    struct fact *fact = (struct fact *)(void *)((char *)writer->snapshot + writer->snapshot->size);
    memset(fact, 0, size);
    fact->subject = subject;
    fact->peer = peer;
    fact->kind = (uint16_t)kind;
    fact->size = (uint32_t)size;
    writer->snapshot->size += (uint32_t)size;
    return fact + 1;
}

/* The fact after `fact`, or the first if that is NULL. NULL after the last. */
static inline const struct fact *snapshot_next(const struct snapshot *snapshot,
                                               const struct fact *fact) {
    const char *next = fact ? (const char *)fact + fact->size : (const char *)(snapshot + 1);
    return next < (const char *)snapshot + snapshot->size ? (const void *)next : NULL;
}

static inline const void *fact_body(const struct fact *fact) {
    return fact ? fact + 1 : NULL;
}

static inline int rank_map_fact_at(const struct rank_map_fact *rank_map, int rank) {
    return rank_map->is_listed ? rank_map->ranks[rank] : rank_map->first + rank * rank_map->stride;
}
