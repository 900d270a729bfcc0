/* What each thread is known to come after. One guard covers all of this process's state for races,
 * and everything here needs it unless it says otherwise. */
#pragma once

#include "checker/races/core/access_record.h"

#include <pthread.h>

enum { TOLD_BITS = 6 };

/* Spare words after `copy` and `fetched`, for the key of a slot on another host. */
enum { KEY_WORDS = 2 };

struct thread_state {
    tick *clock;
    tick *copy;                      /* for its own thread to use without the guard */
    tick *fetched;                   /* another such */
    struct clock_snapshot *snapshot; /* of its clock, or NULL if that has changed */
    uint64_t edition;                /* grows whenever its clock does */
    struct index_share share;
    uint32_t number;
    uint16_t clock_index;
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
    struct thread_state *next;
    struct thread_state *previous_idle, *next_idle;
};

INTERNAL struct thread_states {
    bool is_threaded;
    pthread_mutex_t guard;
    struct thread_state *first;
    int alive;
    tick time;        /* the latest of this process's */
    uint64_t steps;   /* counts issues and completions, in the order in which they happened */
    uint64_t assumed; /* how often order was assumed */
    uint64_t forks;
    bool are_in_order; /* each thread is taken to be after all that the others have done */
    void (*before_thread_ends)(void); /* without the guard; or NULL */
} thread_states;

PRELOADED_THREAD_LOCAL(struct thread_state *, known_thread_state);

/* Before any other. False if there is no memory. */
bool thread_states_start(int rank, bool is_threaded);

/* These two take and leave the guard. */
INLINE void thread_states_lock(void) {
    if (thread_states.is_threaded)
        pthread_mutex_lock(&thread_states.guard);
}

INLINE void thread_states_unlock(void) {
    if (thread_states.is_threaded)
        pthread_mutex_unlock(&thread_states.guard);
}

COLD struct thread_state *thread_catch_up(void);

INLINE struct thread_state *own_thread_state(void) {
    struct thread_state *thread =
        thread_states.is_threaded ? known_thread_state : thread_states.first;
    return LIKELY(thread && thread->forks_heard == thread_states.forks) ? thread
                                                                        : thread_catch_up();
}

INLINE void thread_note_change(struct thread_state *thread) {
    snapshot_drop(thread->snapshot);
    thread->snapshot = NULL;
    thread->edition++;
}

/* Returns whether it was news. */
INLINE bool thread_acquire(struct thread_state *thread, const tick *clock) {
    bool is_news = clock_join(thread->clock, clock);
    if (UNLIKELY(thread->share.since) && clock[thread->clock_index] > thread->share.heard)
        thread->share.heard = clock[thread->clock_index];
    if (is_news)
        thread_note_change(thread);
    return is_news;
}

/* The time of something that it completes now. Its own lane may be stale in its knowledge, since
 * `steps` orders the accesses of one lane. */
INLINE tick thread_stamp(struct thread_state *thread) {
    tick *own = &thread->clock[thread->clock_index];
    if (thread->is_published) {
        *own = thread_states.time = (*own > thread_states.time ? *own : thread_states.time) + 1;
        thread->is_published = false;
        thread->edition++;
        if (UNLIKELY(clock_shape.is_folded))
            thread_note_change(thread);
    }
    return *own;
}

/* The same for something of `issuer`'s, so that either thread can pass the news on. */
tick thread_stamp_for(struct thread_state *thread, struct thread_state *issuer);

/* The caller drops it. NULL if there is no memory. */
INLINE struct clock_snapshot *thread_snapshot(struct thread_state *thread) {
    if (UNLIKELY(!thread->snapshot))
        thread->snapshot = snapshot_of(thread->clock);
    return snapshot_hold(thread->snapshot);
}

/* After a synchronisation whose other side is not known. */
void thread_assume_order(struct thread_state *thread);

/* Through an object of this process, such as a mutex. */
void thread_release_to(struct thread_state *thread, uintptr_t object);
void thread_acquire_from(struct thread_state *thread, uintptr_t object);

/* All that any thread has done so far. */
void thread_acquire_all(struct thread_state *thread);

/* Whether another thread or task may be running the program's code. */
bool thread_has_company(const struct thread_state *thread);

/* To every thread, for when it is not known which will run the work. */
void thread_release_to_all(struct thread_state *thread);

/* From now on. */
void thread_states_assume_all_in_order(void);

/* For a new thread or task; `parent` may be NULL. NULL if there is no memory. */
struct thread_state *thread_fork(struct thread_state *parent);

/* In that thread, without the guard. When it ends, it releases to its pthread_t and retires. */
void thread_adopt(struct thread_state *thread);

void thread_retire(struct thread_state *thread);
