/* Vector clocks. Each thread counts time at an index. Where there are too many threads, some share
 * an index, which can only add order. */
#pragma once

#include "report/limits.h"
#include "util/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef int64_t tick;

/* The fields before a clock's times. They spread as times do, by taking the maximum. */
enum clock_field {
    ROUND,           /* how often the whole job has exchanged clocks */
    AFTER_ALL_UNTIL, /* before this round, the clock is assumed to be after everything */
    UNSETTLED_IN,    /* the latest round that some access may have lasted through */
    FIRST_CLOCK_INDEX,
};

INTERNAL struct clock_shape {
    int width;
    int indices_per_rank;
    int thread_indices;     /* the first of those; the last may be for the rank's memory fences */
    bool is_folded;         /* ranks share indices */
    bool hides_atomics;     /* there are threads, and their loads and stores are not seen */
    int first_process_time; /* the width, if there are none */
} clock_shape;

/* All ranks give the same arguments. Any thread may load and store, so `sees_memory` implies
 * threads, and takes an index of each rank's for its memory fences. */
void clock_shape_choose(int ranks, bool has_threads, bool sees_memory);

static inline uint16_t clock_index_of(int rank, unsigned thread) {
    unsigned indices = (unsigned)clock_shape.indices_per_rank;
    return (uint16_t)(FIRST_CLOCK_INDEX +
                      ((unsigned)rank * indices + thread % (unsigned)clock_shape.thread_indices) %
                          MOST_CLOCK_ENTRIES);
}

/* The index that has the rank's time at its latest memory fence. */
static inline uint16_t fence_index_of(int rank) {
    unsigned indices = (unsigned)clock_shape.indices_per_rank;
    return (uint16_t)(FIRST_CLOCK_INDEX +
                      ((unsigned)rank * indices + indices - 1) % MOST_CLOCK_ENTRIES);
}

/* Where atomics are hidden, a clock also has a time for each rank as a whole. These spread as if
 * each rank's threads were in the order in which they ran, and tell which races rest on that alone.
 */
static inline bool has_process_times(void) {
    return clock_shape.first_process_time < clock_shape.width;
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

static inline bool clock_is_after_all(const tick *clock) {
    return clock[AFTER_ALL_UNTIL] > clock[ROUND];
}

static inline bool clock_is_after(const tick *clock, uint16_t clock_index, tick time) {
    return clock[clock_index] >= time || clock_is_after_all(clock);
}

/* A clock that no longer changes, shared by the accesses that were made with it. */
struct clock_snapshot {
    union {
        size_t users;
        struct clock_snapshot *next_spare;
    };
    tick sum; /* of its times, without the process times */
    tick times[];
};

INTERNAL size_t snapshot_in_use; /* in bytes */

/* NULL if there is no memory. */
struct clock_snapshot *snapshot_of(const tick *clock);

/* As snapshot_of, for the later of the two clocks' times. */
struct clock_snapshot *snapshot_of_both(const tick *clock, const tick *other);

void snapshot_recycle(struct clock_snapshot *snapshot);

/* snapshot_hold and snapshot_drop accept NULL. */
static inline struct clock_snapshot *snapshot_hold(struct clock_snapshot *snapshot) {
    if (snapshot)
        snapshot->users++;
    return snapshot;
}

static inline void snapshot_drop(struct clock_snapshot *snapshot) {
    if (snapshot && --snapshot->users == 0)
        snapshot_recycle(snapshot);
}
