#include "checker/races/core/thread_state.h"

#include "checker/races/core/budget.h"
#include "util/hash.h"
#include "util/uthash_config.h"

#include <stdlib.h>
#include <utlist.h>

enum { OBJECT_BITS = 12 };

struct thread_states thread_states = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static pthread_key_t at_thread_end;
static int own_rank;
static unsigned made;
static struct thread_state *retired;
static tick *for_all; /* what every thread comes after */

static struct object_clock {
    uintptr_t object;
    UT_hash_handle hh;
    tick times[];
} * objects;

/* The clocks that `objects` had no room for, by hash. Those that collide only gain order. */
static struct merged_clock {
    tick *clock;
    uintptr_t object; /* the only one that it has, or 0 */
} merged[1 << OBJECT_BITS];

static void share_index(struct thread_state *added) {
    for (struct thread_state *other = thread_states.first; other; other = other->next)
        if (other->clock_index == added->clock_index && !other->share.since)
            other->share.since = 1;
    added->share.since = thread_states.time + 1;
}

/* A retired state is used again only once every clock index has had a turn. */
static struct thread_state *make_thread(void) {
    struct thread_state *thread = made >= (unsigned)clock_shape.thread_indices ? retired : NULL;
    if (thread) {
        DL_DELETE2(retired, thread, previous_retired, next_retired);
        thread->share = (struct index_share){thread_states.time + 1, 0};
    } else if ((thread = calloc(1, sizeof *thread + 2 * clock_bytes()))) {
        thread->clock = (tick *)(void *)(thread + 1);
        thread->copy = thread->clock + clock_shape.width;
        thread->number = made++;
        thread->clock_index = clock_index_of(own_rank, thread->number);
        LL_APPEND_ELEM(thread_states.first, thread_states.first, thread);
        if (made > (unsigned)clock_shape.thread_indices)
            share_index(thread);
    } else {
        return NULL;
    }
    thread->is_idle = thread->start_was_unseen = false;
    thread_publish_locally(thread);
    thread_note_change(thread);
    thread_states.alive++;
    return thread;
}

static void end_thread(void *thread) {
    if (thread_states.before_thread_ends)
        thread_states.before_thread_ends();
    thread_states_lock();
    thread_release_to(thread, (uintptr_t)pthread_self());
    thread_retire(thread);
    known_thread_state = NULL;
    thread_states_unlock();
}

void thread_adopt(struct thread_state *thread) {
    known_thread_state = thread;
    pthread_setspecific(at_thread_end, thread);
}

bool thread_states_start(int rank, bool is_threaded) {
    own_rank = rank;
    thread_states.is_threaded = is_threaded;
    for_all = calloc(1, clock_bytes());
    if (for_all && pthread_key_create(&at_thread_end, end_thread) == 0)
        known_thread_state = make_thread();
    return known_thread_state;
}

/* A thread whose start we did not see may be after anything. Without memory it shares the state of
 * the first thread. */
struct thread_state *thread_catch_up(void) {
    if (thread_states.is_threaded && !known_thread_state) {
        thread_adopt(make_thread());
        if (!known_thread_state)
            return thread_states.first;
        known_thread_state->start_was_unseen = true;
        thread_acquire_all(known_thread_state);
    }
    struct thread_state *thread =
        thread_states.is_threaded ? known_thread_state : thread_states.first;
    thread_acquire(thread, for_all);
    if (thread_states.are_in_order)
        thread_acquire_all(thread);
    else
        thread->global_version_seen = thread_states.global_version;
    return thread;
}

void thread_share_process_times(struct thread_state *thread) {
    thread->clock[clock_shape.first_process_time + own_rank] = thread_states.time;
    for (int i = clock_shape.first_process_time; thread_states.alive > 1 && i < clock_shape.width;
         i++)
        if (for_all[i] < thread->clock[i]) {
            for_all[i] = thread->clock[i];
            thread_states.global_version++;
        }
}

void thread_states_assume_all_in_order(void) {
    if (!thread_states.are_in_order)
        note_assumption_at(ASSUMED_THREADS, (struct callsite){0});
    thread_states.global_version += !thread_states.are_in_order;
    thread_states.are_in_order = true;
}

tick thread_stamp_for(struct thread_state *thread, struct thread_state *issuer) {
    if (thread->clock[issuer->clock_index] < issuer->clock[issuer->clock_index])
        note_assumption(ASSUMED_OTHER_FLUSH);
    tick time = thread_stamp(issuer);
    if (issuer != thread && issuer->clock_index == thread->clock_index &&
        thread->share.acquired < time) {
        thread_publish_locally(issuer);
        thread->share.acquired = time;
    }
    if (issuer != thread && thread->clock[issuer->clock_index] < time) {
        thread_publish_locally(issuer);
        thread->clock[issuer->clock_index] = time;
        thread_note_change(thread);
    }
    return time;
}

void thread_assume_order(struct thread_state *thread) {
    note_assumption(ASSUMED_EVERYTHING);
    thread_put_after_all(thread);
}

void thread_put_after_all(struct thread_state *thread) {
    if (clock_is_after_all(thread->clock))
        return;
    thread->clock[AFTER_ALL_UNTIL] = thread->clock[ROUND] + 1;
    thread_note_change(thread);
}

static void merge_object(uintptr_t object, const tick *clock) {
    struct merged_clock *entry = &merged[hash_slot(object, OBJECT_BITS)];
    entry->object = !entry->clock || entry->object == object ? object : 0;
    if (entry->clock || (entry->clock = calloc(1, clock_bytes())))
        clock_join(entry->clock, clock);
    else
        thread_states.global_version += clock_join(for_all, clock);
}

static struct object_clock *find_object(uintptr_t object) {
    struct object_clock *entry = NULL;
    HASH_FIND(hh, objects, &object, sizeof object, entry);
    return entry;
}

/* Objects are never seen to end, so a full table starts anew: recent order stays exact. */
static struct object_clock *add_object(uintptr_t object) {
    const size_t size = sizeof *objects + clock_bytes();
    if (HASH_COUNT(objects) * size > budget_size / 16) {
        struct object_clock *old = objects;
        HASH_CLEAR(hh, objects);
        for (struct object_clock *next = NULL; old; old = next) {
            next = old->hh.next;
            merge_object(old->object, old->times);
            budget_free_array(old, 1, size);
        }
    }
    struct object_clock *entry = calloc(1, size);
    if (!entry)
        return NULL;
    entry->object = object;
    HASH_ADD(hh, objects, object, sizeof object, entry);
    if (!HASH_WAS_ADDED(entry)) {
        free(entry);
        return NULL;
    }
    budget_overdraw(own_budget, size);
    return entry;
}

static void note_release(struct thread_state *thread) {
    thread_publish_locally(thread);
    thread->released_at = thread_states.steps;
}

void thread_release_to(struct thread_state *thread, uintptr_t object) {
    struct object_clock *entry = find_object(object);
    note_release(thread);
    if (entry || (entry = add_object(object)))
        clock_join(entry->times, thread->clock);
    else
        merge_object(object, thread->clock);
}

void thread_acquire_from(struct thread_state *thread, uintptr_t object) {
    const struct object_clock *entry = find_object(object);
    if (entry)
        thread_acquire(thread, entry->times);
    const struct merged_clock *older = &merged[hash_slot(object, OBJECT_BITS)];
    if (older->clock && thread_acquire(thread, older->clock) && older->object != object)
        note_assumption(ASSUMED_SHARED_CLOCK);
}

void thread_acquire_all(struct thread_state *thread) {
    for (struct thread_state *other = thread_states.first; other; other = other->next) {
        if (other != thread)
            thread_publish_locally(other);
        thread_acquire(thread, other->clock);
    }
}

bool other_threads_may_run(const struct thread_state *thread) {
    const struct thread_state *other = thread_states.first;
    while (other && (other == thread || other->is_idle))
        other = other->next;
    return other;
}

void thread_tell_all(const tick *clock) {
    thread_states.global_version += clock_join(for_all, clock);
}

void thread_release_to_all(struct thread_state *thread) {
    note_release(thread);
    thread_tell_all(thread->clock);
}

struct thread_state *thread_fork(struct thread_state *parent) {
    struct thread_state *child = make_thread();
    if (child && parent) {
        note_release(parent);
        thread_acquire(child, parent->clock);
    }
    return child;
}

void thread_retire(struct thread_state *thread) {
    thread_states.alive--;
    thread->is_idle = true;
    DL_APPEND2(retired, thread, previous_retired, next_retired);
}
