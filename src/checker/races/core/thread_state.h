/* What each thread is known to come after. One mutex, the race lock, covers all of this process's
 * state for races, and everything here needs it unless it says otherwise. */
#pragma once

#include "checker/races/core/access_record.h"
#include "checker/races/core/assumptions.h"

#include <pthread.h>

enum { RELEASED_BITS = 6 };

struct thread_state {
    tick *clock;
    tick *copy;                      /* scratch, for its own thread to use without the lock */
    struct clock_snapshot *snapshot; /* of its clock, or NULL if that has changed */
    uint64_t version;                /* grows whenever its clock does */
    struct index_share share;
    uint32_t number;
    uint16_t clock_index;
    bool is_published; /* another may know its time, which must advance before the next stamp */
    bool has_issued;   /* and has advanced since for an operation's issue */
    bool start_was_unseen;
    bool is_idle;                 /* ended, or waiting for the next parallel region */
    uint64_t released_at;         /* the step of its latest release to another thread */
    uint64_t global_version_seen; /* of thread_states.global_version */
    uint64_t inbox_version_seen;  /* the version of the inboxes that it has read */
    struct released_slot {
        uint64_t slot;
        uint64_t version;
    } released[1 << RELEASED_BITS]; /* a cache of the slots that have its clock already */
    uint64_t polled_key;            /* the slot of a shared window that it may be polling, or 0 */
    struct thread_state *next;
    struct thread_state *previous_retired, *next_retired;
};

INTERNAL struct thread_states {
    bool is_threaded;
    pthread_mutex_t mutex;
    struct thread_state *first;
    int alive;
    tick time;           /* the latest of this process's */
    tick published_time; /* another rank may know the process times up to this */
    uint64_t steps;      /* counts issues and completions, in the order in which they happened */
    uint64_t global_version; /* grows with what every thread has to acquire */
    bool are_in_order;       /* each thread is taken to be after all that the others have done */
    void (*before_thread_ends)(void); /* called without the lock; or NULL */
} thread_states;

PRELOADED_THREAD_LOCAL(struct thread_state *, known_thread_state);

/* Comes before all other functions here. False if there is no memory. */
bool thread_states_start(int rank, bool is_threaded);

/* Takes the race lock, which a process with one thread does without. */
INLINE void thread_states_lock(void) {
    if (thread_states.is_threaded)
        pthread_mutex_lock(&thread_states.mutex);
}

INLINE void thread_states_unlock(void) {
    if (thread_states.is_threaded)
        pthread_mutex_unlock(&thread_states.mutex);
}

COLD struct thread_state *thread_catch_up(void);

INLINE struct thread_state *own_thread_state(void) {
    struct thread_state *thread =
        thread_states.is_threaded ? known_thread_state : thread_states.first;
    return LIKELY(thread && thread->global_version_seen == thread_states.global_version)
               ? thread
               : thread_catch_up();
}

INLINE void thread_note_change(struct thread_state *thread) {
    snapshot_drop(thread->snapshot);
    thread->snapshot = NULL;
    thread->version++;
}

/* Updates this rank's process time, and passes all of them on to the other threads. */
void thread_share_process_times(struct thread_state *thread);

/* Returns whether `clock` had news for the thread. */
INLINE bool thread_acquire(struct thread_state *thread, const tick *clock) {
    bool is_news = clock_join(thread->clock, clock);
    if (UNLIKELY(thread->share.since) && clock[thread->clock_index] > thread->share.acquired)
        thread->share.acquired = clock[thread->clock_index];
    if (is_news)
        thread_note_change(thread);
    if (is_news && UNLIKELY(has_process_times()))
        thread_share_process_times(thread);
    return is_news;
}

/* As thread_acquire, where the order may be false. */
INLINE void thread_assume(struct thread_state *thread, const tick *clock,
                          enum assumption assumption) {
    if (thread_acquire(thread, clock))
        note_assumption(assumption);
}

/* Another thread may now know the thread's time. */
INLINE void thread_publish_locally(struct thread_state *thread) {
    thread->is_published = true;
    thread->has_issued = false;
}

/* So may another rank. */
INLINE void thread_publish(struct thread_state *thread) {
    thread_publish_locally(thread);
    if (UNLIKELY(has_process_times()))
        thread_states.published_time = thread_states.time;
}

INLINE void thread_advance(struct thread_state *thread) {
    tick *own = &thread->clock[thread->clock_index];
    *own = thread_states.time = (*own > thread_states.time ? *own : thread_states.time) + 1;
    thread->version++;
    if (UNLIKELY(clock_shape.is_folded))
        thread_note_change(thread);
    if (UNLIKELY(has_process_times()))
        thread_share_process_times(thread);
}

/* The time of an access that the thread completes now. Its snapshot may keep an older time at its
 * own index, since `steps` orders the accesses of one index. */
INLINE tick thread_stamp(struct thread_state *thread) {
    if (thread->is_published ||
        UNLIKELY(thread->clock[thread->clock_index] <= thread_states.published_time)) {
        thread_advance(thread);
        thread->is_published = false;
    }
    return thread->clock[thread->clock_index];
}

/* The time of an operation's issue, which only serves to tell a race's cause. Its completion still
 * advances the time. */
INLINE tick thread_stamp_issue(struct thread_state *thread) {
    if (thread->is_published && !thread->has_issued) {
        thread_advance(thread);
        thread->has_issued = true;
    }
    return thread->clock[thread->clock_index];
}

/* The time of an access of `issuer`'s that `thread` completes. Either can pass the news on. */
tick thread_stamp_for(struct thread_state *thread, struct thread_state *issuer);

/* The thread's clock as a snapshot, which the caller drops. NULL if there is no memory. */
INLINE struct clock_snapshot *thread_snapshot(struct thread_state *thread) {
    if (UNLIKELY(!thread->snapshot))
        thread->snapshot = snapshot_of(thread->clock);
    return snapshot_hold(thread->snapshot);
}

/* After a synchronisation whose other side is not known. */
void thread_assume_order(struct thread_state *thread);

/* As thread_assume_order, for a caller that notes the assumption itself. */
void thread_put_after_all(struct thread_state *thread);

/* Release and acquire through an object of this process, such as a mutex. */
void thread_release_to(struct thread_state *thread, uintptr_t object);
void thread_acquire_from(struct thread_state *thread, uintptr_t object);

/* Acquires all that any thread has done so far. */
void thread_acquire_all(struct thread_state *thread);

/* Whether another thread or task may be running the program's code. */
bool other_threads_may_run(const struct thread_state *thread);

/* Releases to every thread, for when it is not known which will run the work. */
void thread_release_to_all(struct thread_state *thread);

/* Has every thread acquire the clock. */
void thread_tell_all(const tick *clock);

/* From now on, takes each thread to be after all that the others have done. */
void thread_states_assume_all_in_order(void);

/* The state of a new thread or task; `parent` may be NULL. NULL if there is no memory. */
struct thread_state *thread_fork(struct thread_state *parent);

/* Makes it the calling thread's state, and needs no lock. When the thread ends, the state is
 * released to its pthread_t and retires. */
void thread_adopt(struct thread_state *thread);

void thread_retire(struct thread_state *thread);
