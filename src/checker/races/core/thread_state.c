#include "checker/races/core/thread_state.h"

#include "checker/races/core/budget.h"
#include "util/hash.h"
#include "util/uthash_config.h"

#include <stdlib.h>

enum { OBJECT_BITS = 12 };

struct strands strands = {.guard = PTHREAD_MUTEX_INITIALIZER};

static pthread_key_t at_thread_end;
static int own_rank;
static unsigned made;
static struct strand *idle;
static struct strand **last_idle = &idle;
static tick *for_all; /* what every thread comes after */

static struct object_clock {
    uintptr_t object;
    UT_hash_handle hh;
    tick times[];
} * objects;

/* The clocks that `objects` had no room for, by hash. Those that meet only gain order. */
static struct merged_clock {
    tick *clock;
    uintptr_t object; /* the only one that it has, or 0 */
} merged[1 << OBJECT_BITS];

static void share_lane(struct strand *newcomer) {
    for (struct strand *other = strands.first; other; other = other->next)
        if (other->lane == newcomer->lane && !other->share.since)
            other->share.since = 1;
    newcomer->share.since = strands.time + 1;
}

/* An old one is used again only once every lane has had a turn. */
static struct strand *make_strand(void) {
    struct strand *strand = made >= (unsigned)clock_shape.thread_lanes ? idle : NULL;
    if (strand) {
        if (!(idle = strand->next_idle))
            last_idle = &idle;
        strand->share = (struct lane_share){strands.time + 1, 0};
    } else if ((strand =
                    calloc(1, sizeof *strand + 3 * (clock_bytes() + KEY_WORDS * sizeof(tick))))) {
        strand->clock = (tick *)(void *)(strand + 1);
        strand->copy = strand->clock + clock_shape.width;
        strand->fetched = strand->copy + clock_shape.width + KEY_WORDS;
        strand->number = made++;
        strand->lane = lane_of(own_rank, strand->number);
        struct strand **place = strands.first ? &strands.first->next : &strands.first;
        strand->next = *place;
        *place = strand;
        if (made > (unsigned)clock_shape.thread_lanes)
            share_lane(strand);
    } else {
        return NULL;
    }
    strand->is_at_rest = false;
    strand->is_published = true;
    strand_note_change(strand);
    strands.alive++;
    return strand;
}

static void end_thread(void *strand) {
    if (strands.before_thread_ends)
        strands.before_thread_ends();
    strands_lock();
    strand_release_to(strand, (uintptr_t)pthread_self());
    strand_retire(strand);
    known_strand = NULL;
    strands_unlock();
}

void strand_adopt(struct strand *strand) {
    known_strand = strand;
    pthread_setspecific(at_thread_end, strand);
}

bool strands_start(int rank, bool is_threaded) {
    own_rank = rank;
    strands.is_threaded = is_threaded;
    for_all = calloc(1, clock_bytes());
    if (for_all && pthread_key_create(&at_thread_end, end_thread) == 0)
        known_strand = make_strand();
    return known_strand;
}

/* A thread whose start we did not see may be after anything. Without memory it is the first. */
struct strand *strand_catch_up(void) {
    if (strands.is_threaded && !known_strand) {
        strand_adopt(make_strand());
        if (!known_strand)
            return strands.first;
        strand_acquire_all(known_strand);
    }
    struct strand *strand = strands.is_threaded ? known_strand : strands.first;
    strand_acquire(strand, for_all);
    if (strands.are_in_order)
        strand_acquire_all(strand);
    else
        strand->forks_heard = strands.forks;
    return strand;
}

void strands_assume_all_in_order(void) {
    strands.assumed += !strands.are_in_order;
    strands.forks += !strands.are_in_order;
    strands.are_in_order = true;
}

tick strand_stamp_for(struct strand *strand, struct strand *issuer) {
    tick time = strand_stamp(issuer);
    if (issuer != strand && issuer->lane == strand->lane && strand->share.heard < time) {
        issuer->is_published = true;
        strand->share.heard = time;
    }
    if (issuer != strand && strand->clock[issuer->lane] < time) {
        issuer->is_published = true;
        strand->clock[issuer->lane] = time;
        strand_note_change(strand);
    }
    return time;
}

void strand_assume_order(struct strand *strand) {
    strands.assumed++;
    if (clock_is_blind(strand->clock))
        return;
    strand->clock[BLIND_UNTIL] = strand->clock[ROUND] + 1;
    strand_note_change(strand);
}

static void merge_object(uintptr_t object, const tick *clock) {
    struct merged_clock *entry = &merged[hash_slot(object, OBJECT_BITS)];
    entry->object = !entry->clock || entry->object == object ? object : 0;
    if (entry->clock || (entry->clock = calloc(1, clock_bytes())))
        clock_join(entry->clock, clock);
    else
        strands.forks += clock_join(for_all, clock);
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

void strand_release_to(struct strand *strand, uintptr_t object) {
    struct object_clock *entry = find_object(object);
    strand->is_published = true;
    strand->released_at = strands.steps;
    if (entry || (entry = add_object(object)))
        clock_join(entry->times, strand->clock);
    else
        merge_object(object, strand->clock);
}

void strand_acquire_from(struct strand *strand, uintptr_t object) {
    const struct object_clock *entry = find_object(object);
    if (entry)
        strand_acquire(strand, entry->times);
    const struct merged_clock *older = &merged[hash_slot(object, OBJECT_BITS)];
    if (older->clock && strand_acquire(strand, older->clock))
        strands.assumed += older->object != object;
}

void strand_acquire_all(struct strand *strand) {
    for (struct strand *other = strands.first; other; other = other->next) {
        other->is_published |= other != strand;
        strand_acquire(strand, other->clock);
    }
}

bool strand_has_company(const struct strand *strand) {
    const struct strand *other = strands.first;
    while (other && (other == strand || other->is_at_rest))
        other = other->next;
    return other;
}

void strand_release_to_all(struct strand *strand) {
    strand->is_published = true;
    strand->released_at = strands.steps;
    strands.forks += clock_join(for_all, strand->clock);
}

struct strand *strand_fork(struct strand *parent) {
    struct strand *child = make_strand();
    if (child && parent) {
        parent->is_published = true;
        parent->released_at = strands.steps;
        strand_acquire(child, parent->clock);
    }
    return child;
}

void strand_retire(struct strand *strand) {
    strands.alive--;
    strand->is_at_rest = true;
    strand->next_idle = NULL;
    *last_idle = strand;
    last_idle = &strand->next_idle;
}
