/* Which memory the feed is to record. Needs the race lock, and the `memory` level. */
#pragma once

#include "checker/races/mpi/window.h"

/* Window memory that this process can address, or a guard zone. */
struct watched_range {
    struct race_window *window;
    int rank;       /* whose it is */
    uint64_t shift; /* from an address here to that rank's */
    interval_id id;
    struct watched_range *prev, *next; /* among its window's */
    const struct guard_zone *zone;     /* in place of the window; or NULL */
};

/* This rank's memory, and in a shared window that of the host's other ranks. */
void watch_window(struct race_window *window);
void unwatch_window(struct race_window *window);

void watch_range(struct race_window *window, int rank, uint64_t shift, struct address_range bytes);
void unwatch_attachment(struct race_window *window, uint64_t first);

/* NULL if there is no memory. */
struct watched_range *watch_guard_zone(const struct guard_zone *zone, struct address_range bytes);
void unwatch(struct watched_range *range);

struct address_range bytes_watched(const struct watched_range *range);

typedef void watched_range_visitor(const struct watched_range *range, struct address_range common,
                                   void *context);
void visit_watched_ranges(struct address_range bytes, watched_range_visitor *visit, void *context);

INTERNAL size_t watched_shared_ranges; /* how many are of shared windows */

void watch_buffer(const struct thread_state *issuer, struct address_range bytes);

/* For when no buffer is pending. False if they stay watched, for other threads' sake. */
bool unwatch_buffers(void);

/* Once there are threads or tasks, one may touch memory before another makes a buffer of it. So all
 * is watched, for as long as that stays cheap; and then what has been a buffer. */
void watch_all_memory(void);
void watch_less_memory(void);
INTERNAL _Atomic bool watches_threads;

bool may_touch_buffer(struct address_range bytes);
