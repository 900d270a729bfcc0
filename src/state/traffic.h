/* Enough about point-to-point messages to prove that a receive or a send has no partner yet.
 *
 * Each send adds a hash of its communicator and tag to a sum for its destination, and each receive
 * adds the same to a sum for its source. If a receive's sum exceeds its sender's by a small
 * multiple of that very hash, the message has not been sent. Any other difference proves nothing.
 * So memory does not grow with the tags and communicators that a program goes through. */
#pragma once

#include "os/biased_lock.h"
#include "os/thread.h"
#include "util/hash.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Sums for each peer and direction, so that one stray message does not spoil every proof. */
enum { TRAFFIC_BUCKETS = 8 };

enum direction { OUTGOING, INCOMING, DIRECTIONS };

struct flow {
    _Atomic uint64_t sums[2][TRAFFIC_BUCKETS];
    _Atomic bool doubted; /* something that was counted was cancelled, or failed */
};

INTERNAL struct traffic {
    _Atomic(struct flow *) *flows; /* for each rank of the job */
    int ranks;
    bool concurrent;
    _Atomic bool has_several_threads;
    struct biased_lock first_thread;  /* which counts without atomic instructions until then */
    _Atomic bool doubted;             /* as in a flow, for all peers */
    _Atomic long uncounted_wildcards; /* wildcards whose message we have not counted */
    _Atomic uint64_t receives;        /* only ever compared for a change */
} traffic;

/* False without memory. */
bool traffic_start(int ranks, bool concurrent);

COLD struct flow *flow_make(int peer);

INLINE struct flow *flow_of(int peer) {
    /* Pairs with the release in flow_make. */
    struct flow *flow = atomic_load_explicit(&traffic.flows[peer], memory_order_acquire);
    return LIKELY(flow) ? flow : flow_make(peer);
}

INLINE uint64_t envelope_hash(uint64_t comm, int tag) {
    return hash_mix(comm, (uint64_t)tag) | 1;
}

INLINE unsigned envelope_bucket(uint64_t comm, int tag) {
    return (unsigned)(comm + (uint64_t)tag) % TRAFFIC_BUCKETS;
}

INLINE uint64_t add_alone(_Atomic uint64_t *sum, uint64_t hash) {
    uint64_t mark = load_relaxed(*sum) + hash;
    store_relaxed(*sum, mark);
    return mark;
}

INLINE uint64_t add_among_threads(_Atomic uint64_t *sum, uint64_t hash) {
    while (!atomic_load_explicit(&traffic.has_several_threads, memory_order_acquire)) {
        _Atomic bool *flag = biased_lock_enter(&traffic.first_thread, thread_id());
        bool is_alone = LIKELY(flag != &traffic.first_thread.taken) ||
                        load_relaxed(traffic.first_thread.owner) != BIAS_REVOKED;
        uint64_t mark = is_alone ? add_alone(sum, hash) : 0;
        biased_lock_leave(flag);
        if (is_alone)
            return mark;
        traffic.has_several_threads = true;
    }
    return atomic_fetch_add_explicit(sum, hash, memory_order_relaxed) + hash;
}

/* Returns the mark: the sum with this message in it. */
INLINE uint64_t traffic_count(enum direction direction, uint64_t comm, int peer, int tag) {
    _Atomic uint64_t *sum = &flow_of(peer)->sums[direction][envelope_bucket(comm, tag)];
    uint64_t hash = envelope_hash(comm, tag);
    if (direction == INCOMING)
        store_relaxed(traffic.receives, load_relaxed(traffic.receives) + 1);
    return UNLIKELY(traffic.concurrent) ? add_among_threads(sum, hash) : add_alone(sum, hash);
}

/* The mark that a receive would get, for a probe. */
INLINE uint64_t traffic_next_mark(uint64_t comm, int peer, int tag) {
    return load_relaxed(flow_of(peer)->sums[INCOMING][envelope_bucket(comm, tag)]) +
           envelope_hash(comm, tag);
}

INLINE void traffic_add_uncounted(long change) {
    if (UNLIKELY(traffic.concurrent))
        atomic_fetch_add_explicit(&traffic.uncounted_wildcards, change, memory_order_relaxed);
    else
        store_relaxed(traffic.uncounted_wildcards,
                      load_relaxed(traffic.uncounted_wildcards) + change);
}

/* Whether the message with that mark surely has no partner in the other side's sum. */
bool mark_is_unanswered(uint64_t mark, uint64_t other_sum, uint64_t comm, int tag);
