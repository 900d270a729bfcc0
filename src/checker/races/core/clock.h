/* Vector clocks. Each thread counts time on a lane. Where there are too many, some share one, which
 * can only add order. */
#pragma once

#include "report/limits.h"
#include "util/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef int64_t tick;

/* A clock begins with these. They spread as times do, by taking the maximum. */
enum clock_field {
    ROUND,        /* how often the whole job has met */
    BLIND_UNTIL,  /* before this round, it is taken to be after everything */
    UNSETTLED_IN, /* the latest round that some access may have lasted through */
    FIRST_LANE,
};

INTERNAL struct clock_shape {
    int width;
    int lanes_per_rank;
    int thread_lanes; /* the first of those; the last may be for the rank's memory fences */
    bool is_folded;   /* ranks share lanes */
} clock_shape;

/* The same on all ranks. */
void clock_shape_choose(int ranks, bool has_threads);

/* After that. It needs threads. */
void clock_shape_reserve_fence_lanes(void);

static inline uint16_t lane_of(int rank, unsigned thread) {
    unsigned lanes = (unsigned)clock_shape.lanes_per_rank;
    return (uint16_t)(FIRST_LANE +
                      ((unsigned)rank * lanes + thread % (unsigned)clock_shape.thread_lanes) %
                          MOST_LANES);
}

/* It has the rank's time at its latest memory fence. */
static inline uint16_t fence_lane_of(int rank) {
    unsigned lanes = (unsigned)clock_shape.lanes_per_rank;
    return (uint16_t)(FIRST_LANE + ((unsigned)rank * lanes + lanes - 1) % MOST_LANES);
}

static inline size_t clock_bytes(void) {
    return (size_t)clock_shape.width * sizeof(tick);
}

static inline void clock_copy(tick *to, const tick *from) {
    memcpy(to, from, clock_bytes());
}

/* Returns whether `from` had news. */
static inline bool clock_join(tick *into, const tick *from) {
    bool has_news = false;
    for (int i = 0, width = clock_shape.width; i < width; i++) {
        has_news |= from[i] > into[i];
        into[i] = from[i] > into[i] ? from[i] : into[i];
    }
    return has_news;
}

static inline bool clock_covers(const tick *clock, const tick *other) {
    for (int i = 0; i < clock_shape.width; i++)
        if (other[i] > clock[i])
            return false;
    return true;
}

static inline bool clock_is_blind(const tick *clock) {
    return clock[BLIND_UNTIL] > clock[ROUND];
}

static inline bool clock_is_after(const tick *clock, uint16_t lane, tick time) {
    return clock[lane] >= time || clock_is_blind(clock);
}

/* A clock that no longer changes, shared by the accesses that were made with it. */
struct knowledge {
    union {
        size_t users;
        struct knowledge *next_spare;
    };
    tick times[];
};

INTERNAL size_t knowledge_in_use; /* in bytes */

/* NULL if there is no memory. */
struct knowledge *knowledge_of(const tick *clock);

void knowledge_recycle(struct knowledge *knowledge);

/* These two accept NULL. */
static inline struct knowledge *knowledge_hold(struct knowledge *knowledge) {
    if (knowledge)
        knowledge->users++;
    return knowledge;
}

static inline void knowledge_drop(struct knowledge *knowledge) {
    if (knowledge && --knowledge->users == 0)
        knowledge_recycle(knowledge);
}
