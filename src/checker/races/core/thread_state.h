/* What each thread is known to come after. One guard covers all of this process's state for races,
 * and everything here needs it unless it says otherwise. */
#pragma once

#include "checker/races/core/access_record.h"

#include <pthread.h>

enum { TOLD_BITS = 6 };

/* Spare words after `copy` and `fetched`, for the key of a slot on another host. */
enum { KEY_WORDS = 2 };

struct strand {
    tick *clock;
    tick *copy;                  /* for its own thread to use without the guard */
    tick *fetched;               /* another such */
    struct knowledge *knowledge; /* of its clock, or NULL if that has changed */
    uint64_t edition;            /* grows whenever its clock does */
    struct lane_share share;
    uint32_t number;
    uint16_t lane;
    bool is_published; /* another may know its time, which has to move on before it stamps again */
    bool is_at_rest;   /* it has ended, or its thread waits for the next parallel region */
    uint64_t released_at; /* the step at which it last told another thread its clock */
    uint64_t forks_heard;
    uint64_t bell_heard;
    struct told {
        uint64_t slot;
        uint64_t edition;
    } told[1 << TOLD_BITS];
    uint64_t polled_key; /* the slot of a shared window that it may be polling, or 0 */
    struct strand *next;
    struct strand *next_idle;
};

INTERNAL struct strands {
    bool is_threaded;
    pthread_mutex_t guard;
    struct strand *first;
    int alive;
    tick time;        /* the latest of this process's */
    uint64_t steps;   /* counts issues and completions, in the order in which they happened */
    uint64_t assumed; /* how often order was assumed */
    uint64_t forks;
    bool are_in_order; /* each thread is taken to be after all that the others have done */
    void (*before_thread_ends)(void); /* without the guard; or NULL */
} strands;

PRELOADED_THREAD_LOCAL(struct strand *, known_strand);

/* Before any other. False if there is no memory. */
bool strands_start(int rank, bool is_threaded);

/* These two take and leave the guard. */
INLINE void strands_lock(void) {
    if (strands.is_threaded)
        pthread_mutex_lock(&strands.guard);
}

INLINE void strands_unlock(void) {
    if (strands.is_threaded)
        pthread_mutex_unlock(&strands.guard);
}

COLD struct strand *strand_catch_up(void);

INLINE struct strand *own_strand(void) {
    struct strand *strand = strands.is_threaded ? known_strand : strands.first;
    return LIKELY(strand && strand->forks_heard == strands.forks) ? strand : strand_catch_up();
}

INLINE void strand_note_change(struct strand *strand) {
    knowledge_drop(strand->knowledge);
    strand->knowledge = NULL;
    strand->edition++;
}

/* Returns whether it was news. */
INLINE bool strand_acquire(struct strand *strand, const tick *clock) {
    bool is_news = clock_join(strand->clock, clock);
    if (UNLIKELY(strand->share.since) && clock[strand->lane] > strand->share.heard)
        strand->share.heard = clock[strand->lane];
    if (is_news)
        strand_note_change(strand);
    return is_news;
}

/* The time of something that it completes now. Its own lane may be stale in its knowledge, since
 * `steps` orders the accesses of one lane. */
INLINE tick strand_stamp(struct strand *strand) {
    tick *own = &strand->clock[strand->lane];
    if (strand->is_published) {
        *own = strands.time = (*own > strands.time ? *own : strands.time) + 1;
        strand->is_published = false;
        strand->edition++;
        if (UNLIKELY(clock_shape.is_folded))
            strand_note_change(strand);
    }
    return *own;
}

/* The same for something of `issuer`'s, so that either thread can pass the news on. */
tick strand_stamp_for(struct strand *strand, struct strand *issuer);

/* The caller drops it. NULL if there is no memory. */
INLINE struct knowledge *strand_knowledge(struct strand *strand) {
    if (UNLIKELY(!strand->knowledge))
        strand->knowledge = knowledge_of(strand->clock);
    return knowledge_hold(strand->knowledge);
}

/* After a synchronisation whose other side is not known. */
void strand_assume_order(struct strand *strand);

/* Through an object of this process, such as a mutex. */
void strand_release_to(struct strand *strand, uintptr_t object);
void strand_acquire_from(struct strand *strand, uintptr_t object);

/* All that any thread has done so far. */
void strand_acquire_all(struct strand *strand);

/* Whether another thread or task may be running the program's code. */
bool strand_has_company(const struct strand *strand);

/* To every thread, for when it is not known which will run the work. */
void strand_release_to_all(struct strand *strand);

/* From now on. */
void strands_assume_all_in_order(void);

/* For a new thread or task; `parent` may be NULL. NULL if there is no memory. */
struct strand *strand_fork(struct strand *parent);

/* In that thread, without the guard. When it ends, it releases to its pthread_t and retires. */
void strand_adopt(struct strand *strand);

void strand_retire(struct strand *strand);
