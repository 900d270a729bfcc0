#include "checker/races/shadow.h"

#include "base/arithmetic.h"
#include "base/pages.h"
#include "base/spin.h"

#include <stdlib.h>

enum { HEAD_ROOM = 64, NODES_PER_RESERVATION = 512, FEWEST_TO_TIDY = 1024 };
_Static_assert(sizeof(struct shadow_head) <= HEAD_ROOM, "the intervals come after it");

const tick *settled_clock;
const tick *visible_clock;

/* The ids that the latest search found. */
static interval_id few[256];
static interval_id *found = few;
static size_t found_room = COUNT_OF(few);

struct shadow shadow_in(void *memory, size_t size, conflict_rule *rule) {
    size_t nodes = (size - HEAD_ROOM - sizeof(struct intervals)) /
                   (sizeof(struct interval) + sizeof(struct deed));
    nodes = smaller(nodes, UINT32_MAX);
    struct intervals *set = (void *)((char *)memory + HEAD_ROOM);
    return (struct shadow){memory, set, (void *)(set->nodes + nodes), (uint32_t)nodes,
                           .rule = rule};
}

static void take(const struct shadow *shadow) {
    for (unsigned spins = 0;
         shadow->is_shared &&
         atomic_exchange_explicit(&shadow->head->is_taken, true, memory_order_acquire);)
        while (PEEK(shadow->head->is_taken))
            spin_or_yield(&spins);
}

static void give_back(const struct shadow *shadow) {
    atomic_store_explicit(&shadow->head->is_taken, false, memory_order_release);
}

/* Without memory to list them all, the first will do. */
static size_t find(const struct shadow *shadow, struct stretch bytes) {
    size_t count = intervals_find(shadow->set, bytes, found, found_room);
    if (LIKELY(count <= found_room))
        return count;
    interval_id *more = realloc(found == few ? NULL : found, 2 * count * sizeof *found);
    if (more) {
        found = more;
        found_room = 2 * count;
    }
    return smaller(intervals_find(shadow->set, bytes, found, found_room), found_room);
}

static void drop(const struct shadow *shadow, interval_id id) {
    knowledge_drop(shadow->deeds[id].knew);
    intervals_remove(shadow->set, id);
}

static void keep(const struct shadow *shadow, interval_id id, const struct deed *deed) {
    shadow->deeds[id] = *deed;
    shadow->deeds[id].knew = shadow->is_out_of_order ? knowledge_hold(deed->knew) : NULL;
}

/* A lock's epoch may be older than any meeting, so those stay. */
static bool is_settled(const struct deed *deed) {
    return settled_clock && deed->time <= settled_clock[deed->nature.lane] &&
           deed->nature.kind < DEED_SHARED_LOCK;
}

static void purge(const struct shadow *shadow, bool drops_all) {
    uint32_t before = shadow->set->count;
    for (interval_id id = 1; id <= shadow->set->used; id++)
        if (!interval_is_spare(&shadow->set->nodes[id]) &&
            (drops_all || is_settled(&shadow->deeds[id])))
            drop(shadow, id);
    shadow->head->purges += shadow->set->count < before;
    shadow->head->tidy_at = 2 * shadow->set->count;
}

static bool reserve_more(const struct shadow *shadow) {
    uint32_t from = shadow->head->reserved;
    uint32_t more = (uint32_t)smaller(NODES_PER_RESERVATION, shadow->capacity - from);
    if (more == 0 || (shadow->is_shared &&
                      !(pages_reserve(&shadow->set->nodes[from], more * sizeof(struct interval)) &&
                        pages_reserve(&shadow->deeds[from], more * sizeof(struct deed)))))
        return false;
    shadow->head->reserved += more;
    return true;
}

/* An arrival takes a node, and one more for each record that it cuts in two. */
static bool has_room(const struct shadow *shadow, size_t nodes) {
    return shadow->set->count + nodes < shadow->head->reserved &&
           (!shadow->is_out_of_order || knowledge_in_use < shadow->capacity * sizeof(struct deed));
}

static NOINLINE bool make_room(const struct shadow *shadow, struct outcome *outcome) {
    const uint32_t count = shadow->set->count;
    if (count >= larger(shadow->head->tidy_at, FEWEST_TO_TIDY))
        purge(shadow, false);
    if (has_room(shadow, 2) || (reserve_more(shadow) && has_room(shadow, 2)))
        return true;
    purge(shadow, false);
    if (has_room(shadow, 2 + count / 4))
        return true;
    outcome->has_forgotten = true;
    purge(shadow, true);
    return has_room(shadow, 2);
}

static void note_race(struct outcome *outcome, enum rule rule, const struct deed *earlier,
                      struct stretch a, struct stretch b) {
    for (size_t i = 0; i < outcome->count; i++)
        if (outcome->races[i].rule == rule && have_one_site(&outcome->races[i].earlier, earlier))
            return;
    if (outcome->count < MOST_RACES)
        outcome->races[outcome->count++] =
            (struct race){rule, *earlier, {larger(a.first, b.first), smaller(a.end, b.end)}};
}

/* Whatever would race with `earlier` on these bytes from now on, races with `later` too. */
static bool supersedes(const struct shadow *shadow, const struct deed *later,
                       const struct deed *earlier) {
    if (have_one_nature(later, earlier))
        return true;
    return later->nature.kind == DEED_PUT && !shadow->is_out_of_order &&
           (later->nature.traits & (MAY_BE_FLAG | SEES_FLAG)) == 0 &&
           !are_concurrent(earlier, later);
}

static void cut(const struct shadow *shadow, interval_id id, struct stretch hole) {
    struct stretch whole = shadow->set->nodes[id].bytes;
    struct stretch left = {whole.first, hole.first};
    struct stretch right = {hole.end, whole.end};
    bool has_left = left.first < left.end;
    bool has_right = right.first < right.end;
    if (!has_left && !has_right)
        drop(shadow, id);
    else if (!has_left || !has_right || has_room(shadow, 2))
        intervals_change(shadow->set, id, has_left ? left : right);
    else
        return;
    if (has_left && has_right)
        keep(shadow, intervals_add(shadow->set, right), &shadow->deeds[id]);
}

/* The steps of the old one would mislead only an access that is pending. */
static bool can_merge(const struct shadow *shadow, const struct arrival *arrival,
                      const struct deed *old) {
    const struct deed *deed = &arrival->deed;
    return deeds_are_alike(deed, old) && (arrival->is_latest || deed->done == old->done) &&
           (!shadow->is_out_of_order || deed->knew == old->knew);
}

/* `heir` is a node that has one nature with the arrival, and that it takes over. */
static void record(const struct shadow *shadow, const struct arrival *arrival, size_t count) {
    struct stretch whole = arrival->bytes;
    interval_id heir = 0;
    for (size_t i = 0; i < count; i++) {
        const struct stretch bytes = shadow->set->nodes[found[i]].bytes;
        const struct deed *old = &shadow->deeds[found[i]];
        bool is_covered = arrival->bytes.first <= bytes.first && bytes.end <= arrival->bytes.end;
        bool is_absorbed =
            is_covered ? have_one_nature(old, &arrival->deed) : can_merge(shadow, arrival, old);
        if (is_absorbed)
            whole =
                (struct stretch){smaller(whole.first, bytes.first), larger(whole.end, bytes.end)};
        if (is_absorbed && !heir)
            heir = found[i];
        else if (is_absorbed)
            drop(shadow, found[i]);
        else if (stretches_overlap(bytes, arrival->bytes) &&
                 supersedes(shadow, &arrival->deed, old))
            cut(shadow, found[i], arrival->bytes);
    }
    if (heir) {
        knowledge_drop(shadow->deeds[heir].knew);
        if (memcmp(&whole, &shadow->set->nodes[heir].bytes, sizeof whole) != 0)
            intervals_change(shadow->set, heir, whole);
    }
    keep(shadow, heir ? heir : intervals_add(shadow->set, whole), &arrival->deed);
}

INLINE enum rule judge(const struct shadow *shadow, const struct deed *earlier,
                       const struct deed *later) {
    if (are_concurrent(earlier, later))
        return shadow->rule(earlier, later);
    return UNLIKELY(visible_clock) && shadow->is_shared &&
                   lacks_fences(earlier, later, visible_clock)
               ? RULE_SHARED_SYNC_MISSING
               : NO_CONFLICT;
}

void shadow_add(const struct shadow *shadow, const struct arrival *arrival,
                struct outcome *outcome) {
    const struct stretch bytes = arrival->bytes;
    outcome->count = 0;
    outcome->has_forgotten = false;
    take(shadow);
    bool fits = LIKELY(has_room(shadow, 2)) || make_room(shadow, outcome);
    size_t count = find(shadow, (struct stretch){bytes.first - (bytes.first > 0), bytes.end + 1});
    for (size_t i = 0; i < count; i++) {
        const struct stretch *other = &shadow->set->nodes[found[i]].bytes;
        const struct deed *earlier = &shadow->deeds[found[i]];
        if (!stretches_overlap(*other, bytes))
            continue;
        enum rule rule = judge(shadow, earlier, &arrival->deed);
        if (UNLIKELY(rule != NO_CONFLICT))
            note_race(outcome, rule, earlier, *other, bytes);
    }
    if (LIKELY(fits))
        record(shadow, arrival, count);
    give_back(shadow);
}

void shadow_erase(const struct shadow *shadow, struct stretch bytes) {
    take(shadow);
    for (size_t count = find(shadow, bytes); count-- > 0;)
        drop(shadow, found[count]);
    give_back(shadow);
}

void shadow_clear(const struct shadow *shadow) {
    *shadow->set = (struct intervals){0};
}

uint64_t shadow_purges(const struct shadow *shadow) {
    take(shadow);
    uint64_t purges = shadow->head->purges;
    give_back(shadow);
    return purges;
}

bool shadow_may_have_update(const struct shadow *shadow, uint64_t address, uint64_t purges,
                            const tick *since) {
    take(shadow);
    bool may_have = shadow->head->purges != purges;
    for (size_t count = find(shadow, (struct stretch){address, address + 1}); count-- > 0;) {
        const struct deed *deed = &shadow->deeds[found[count]];
        may_have |= deed_writes(deed) && deed->nature.kind != DEED_STORE &&
                    (!since || deed->nature.epoch == IN_PASSIVE_EPOCH ||
                     deed->time > since[deed->nature.lane]);
    }
    give_back(shadow);
    return may_have;
}

bool shadow_has_store_after(const struct shadow *shadow, struct stretch bytes, uint16_t lane,
                            const tick *clock) {
    take(shadow);
    bool has_one = false;
    for (size_t count = find(shadow, bytes); count-- > 0;) {
        const struct deed *deed = &shadow->deeds[found[count]];
        has_one |= is_by_program(deed) && deed_writes(deed) && deed->nature.lane != lane &&
                   !clock_is_after(clock, deed->nature.lane, deed->time);
    }
    give_back(shadow);
    return has_one;
}
