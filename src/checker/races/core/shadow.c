#include "checker/races/core/shadow.h"

#include "checker/races/core/history.h"
#include "os/pages.h"
#include "report/limits.h"
#include "util/spin.h"

#include <sys/mman.h>
#include <unistd.h>

enum { HEAD_ROOM = 64, NODES_PER_RESERVATION = 512, FEWEST_TO_TIDY = 1024 };
enum { RECORD_SIZE = sizeof(struct interval) + sizeof(struct access_record) };
_Static_assert(sizeof(struct shadow_head) <= HEAD_ROOM, "the intervals come after it");

const tick *settled_clock;
const tick *visible_clock;

static struct interval_list found; /* by the latest search */

struct shadow shadow_in(void *memory, size_t size, conflict_rule *rule, struct budget *budget) {
    size_t nodes = (size - HEAD_ROOM - sizeof(struct intervals)) / RECORD_SIZE;
    nodes = smaller(nodes, UINT32_MAX);
    struct intervals *set = (void *)((char *)memory + HEAD_ROOM);
    return (struct shadow){memory,          set,          (void *)(set->nodes + nodes),
                           (uint32_t)nodes, .rule = rule, .budget = budget};
}

INLINE void lock(const struct shadow *shadow) {
    for (unsigned spins = 0;
         shadow->is_shared &&
         atomic_exchange_explicit(&shadow->head->is_locked, true, memory_order_acquire);)
        while (load_relaxed(shadow->head->is_locked))
            spin_or_yield(&spins);
}

static void unlock(const struct shadow *shadow) {
    atomic_store_explicit(&shadow->head->is_locked, false, memory_order_release);
}

static void drop(const struct shadow *shadow, interval_id id) {
    snapshot_drop(shadow->records[id].issue_clock);
    intervals_remove(shadow->set, id);
}

INLINE void keep(const struct shadow *shadow, interval_id id, const struct access_record *record) {
    shadow->records[id] = *record;
    shadow->records[id].issue_clock =
        shadow->is_out_of_order ? snapshot_hold(record->issue_clock) : NULL;
}

/* A lock's epoch may be older than any clock exchange, so its record never settles. */
static bool is_settled(const struct access_record *record) {
    return settled_clock && record->time <= settled_clock[record->access_class.clock_index] &&
           record->access_class.kind < RECORD_SHARED_LOCK;
}

/* Builds the tree anew without its spare nodes, so that the records have the lowest ids. */
static void renumber(const struct shadow *shadow) {
    struct intervals *set = shadow->set;
    const uint32_t used = set->used;
    *set = (struct intervals){0};
    for (interval_id id = 1; id <= used; id++)
        if (!interval_is_spare(&set->nodes[id]))
            shadow->records[intervals_add(set, set->nodes[id].bytes)] = shadow->records[id];
}

static void release_pages(const struct shadow *shadow, const void *first, const void *end) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uintptr_t from = round_up((uintptr_t)first, page);
    uintptr_t to = (uintptr_t)end / page * page;
    if (from < to)
        madvise((void *)from, to - from, shadow->is_shared ? MADV_REMOVE : MADV_DONTNEED);
}

/* Epochs of up to this size reuse their pages. */
static uint32_t nodes_kept(const struct shadow *shadow) {
    return (uint32_t)larger(shadow->capacity / 64, NODES_PER_RESERVATION);
}

static void shrink(const struct shadow *shadow) {
    const uint32_t had = shadow->head->reserved;
    const uint32_t wanted = (uint32_t)larger(2 * (uint64_t)shadow->set->count, nodes_kept(shadow));
    if (LIKELY(had < 2 * (uint64_t)wanted))
        return;
    if (shadow->set->used >= wanted)
        renumber(shadow);
    release_pages(shadow, &shadow->set->nodes[wanted], &shadow->set->nodes[had]);
    release_pages(shadow, &shadow->records[wanted], &shadow->records[had]);
    budget_give_back(shadow->budget, (size_t)(had - wanted) * RECORD_SIZE);
    shadow->head->reserved = wanted;
}

static bool is_update(const struct access_record *record) {
    return record_writes(record) && record->access_class.kind != RECORD_STORE;
}

enum purge { SETTLED_UNLESS_HELD, SETTLED, ALL_RECORDS };

static void purge(const struct shadow *shadow, enum purge which) {
    bool has_dropped = false;
    for (interval_id id = 1; id <= shadow->set->used; id++) {
        struct interval *node = &shadow->set->nodes[id];
        if (interval_is_spare(node) || (which != ALL_RECORDS && !is_settled(&shadow->records[id])))
            continue;
        bool is_held = load_relaxed(shadow->head->holds) && is_update(&shadow->records[id]) &&
                       ranges_overlap(node->bytes, shadow->head->held);
        if (is_held && which == SETTLED_UNLESS_HELD)
            continue;
        if (is_held)
            shadow->head->losses++;
        snapshot_drop(shadow->records[id].issue_clock);
        node->bytes.end = 0;
        has_dropped = true;
    }
    if (has_dropped)
        renumber(shadow);
    shadow->head->tidy_at = 2 * shadow->set->count;
    shrink(shadow);
}

static void reserve_more(const struct shadow *shadow) {
    const uint32_t from = shadow->head->reserved;
    size_t more = smaller(NODES_PER_RESERVATION, shadow->capacity - from);
    if (from == 0)
        budget_overdraw(shadow->budget, more * RECORD_SIZE);
    else
        more = budget_take(shadow->budget, more, RECORD_SIZE);
    if (!shadow->is_shared || !more ||
        (pages_reserve(&shadow->set->nodes[from], more * sizeof(struct interval)) &&
         pages_reserve(&shadow->records[from], more * sizeof(struct access_record))))
        shadow->head->reserved += (uint32_t)more;
    else
        budget_give_back(shadow->budget, more * RECORD_SIZE);
}

static bool has_nodes(const struct shadow *shadow, size_t nodes) {
    return shadow->set->count + nodes < shadow->head->reserved;
}

/* A new access takes a node, and one more for each record that it cuts in two. Clocks come and go
 * too often to be charged, so they must fit in what is left. */
INLINE bool has_room(const struct shadow *shadow, size_t nodes) {
    return has_nodes(shadow, nodes) &&
           (!shadow->is_out_of_order || snapshot_in_use < budget_size / 16 ||
            snapshot_in_use < budget_left(shadow->budget));
}

/* A purge that frees little would be repeated at once, so all records go then. */
static NOINLINE bool make_room(const struct shadow *shadow, struct outcome *outcome) {
    const uint32_t count = shadow->set->count;
    if (count >= larger(shadow->head->tidy_at, FEWEST_TO_TIDY))
        purge(shadow, SETTLED_UNLESS_HELD);
    if (!has_nodes(shadow, 2))
        reserve_more(shadow);
    if (has_room(shadow, 2))
        return true;
    purge(shadow, SETTLED);
    if (shadow->set->count <= count - count / 4 && has_room(shadow, 2))
        return true;
    outcome->has_forgotten = true;
    purge(shadow, ALL_RECORDS);
    return has_room(shadow, 2);
}

static void note_race(struct outcome *outcome, enum rule rule, const struct access_record *earlier,
                      struct address_range bytes, const struct completed_access *later) {
    const struct race race = {rule, *earlier, ranges_common(bytes, later->bytes),
                              rests_on_threads(earlier, &later->record)};
    if (race.rests_on_threads &&
        (earlier->access_class.traits | later->record.access_class.traits) & IS_SAMPLED)
        return;
    for (const struct race *other = outcome->races; other < outcome->races + outcome->count;
         other++)
        if (other->rule == rule && have_one_site(&other->earlier, earlier) &&
            other->rests_on_threads == race.rests_on_threads)
            return;
    if (outcome->count < MOST_RACES) {
        outcome->races[outcome->count++] = race;
        snapshot_hold(earlier->issue_clock);
    }
}

/* Whatever would race with `earlier` on these bytes from now on, races with `later` too. */
static bool supersedes(const struct shadow *shadow, const struct access_record *later,
                       const struct access_record *earlier) {
    if (record_repeats(later, earlier))
        return true;
    return later->access_class.kind == RECORD_PUT && !shadow->is_out_of_order &&
           (later->access_class.traits & (MAY_BE_FLAG | SEES_FLAG)) == 0 &&
           !are_concurrent(earlier, later);
}

static void cut(const struct shadow *shadow, interval_id id, struct address_range hole) {
    struct address_range whole = shadow->set->nodes[id].bytes;
    struct address_range left = {whole.first, hole.first};
    struct address_range right = {hole.end, whole.end};
    bool has_left = left.first < left.end;
    bool has_right = right.first < right.end;
    if (!has_left && !has_right)
        drop(shadow, id);
    else if (!has_left || !has_right || has_room(shadow, 2))
        intervals_change(shadow->set, id, has_left ? left : right);
    else
        return;
    if (has_left && has_right)
        keep(shadow, intervals_add(shadow->set, right), &shadow->records[id]);
}

/* The steps of the old record would mislead only an access that is pending. */
static bool can_merge(const struct shadow *shadow, const struct completed_access *access,
                      const struct access_record *old) {
    const struct access_record *record = &access->record;
    return records_are_alike(record, old) && (access->is_latest || record->done == old->done) &&
           (!shadow->is_out_of_order || record->issue_clock == old->issue_clock);
}

/* The new access takes over the node of the first record that it absorbs. */
static void insert_record(const struct shadow *shadow, const struct completed_access *access,
                          size_t count) {
    struct address_range whole = access->bytes;
    interval_id reused = 0;
    for (const interval_id *id = found.ids; count-- > 0; id++) {
        const struct address_range bytes = shadow->set->nodes[*id].bytes;
        const struct access_record *old = &shadow->records[*id];
        bool is_covered = access->bytes.first <= bytes.first && bytes.end <= access->bytes.end;
        bool is_absorbed =
            is_covered ? record_repeats(&access->record, old) : can_merge(shadow, access, old);
        if (is_absorbed)
            whole = ranges_hull(whole, bytes);
        if (is_absorbed && !reused)
            reused = *id;
        else if (is_absorbed)
            drop(shadow, *id);
        else if (ranges_overlap(bytes, access->bytes) && supersedes(shadow, &access->record, old))
            cut(shadow, *id, access->bytes);
    }
    if (reused) {
        snapshot_drop(shadow->records[reused].issue_clock);
        if (memcmp(&whole, &shadow->set->nodes[reused].bytes, sizeof whole) != 0)
            intervals_change(shadow->set, reused, whole);
    }
    keep(shadow, reused ? reused : intervals_add(shadow->set, whole), &access->record);
}

INLINE enum rule find_conflict(const struct shadow *shadow, const struct access_record *earlier,
                               const struct completed_access *access) {
    const struct access_record *later = &access->record;
    if (are_concurrent(earlier, later))
        return shadow->rule(earlier, later);
    if (UNLIKELY(access->share.since) && order_is_unknown(earlier, access) &&
        shadow->rule(earlier, later) != NO_CONFLICT)
        limit_reached(LIMIT_RANK_CLOCK_ENTRIES);
    return UNLIKELY(visible_clock) && shadow->is_shared &&
                   lacks_fences(earlier, later, visible_clock)
               ? RULE_SHARED_SYNC_MISSING
               : NO_CONFLICT;
}

/* Whether a record that the access is before may have replaced one that it races with. */
static bool needs_history(const struct shadow *shadow, const struct completed_access *access,
                          size_t count) {
    const struct access_record *late = &access->record;
    for (const interval_id *id = found.ids; count-- > 0; id++) {
        const struct access_record *record = &shadow->records[*id];
        if (ranges_overlap(shadow->set->nodes[*id].bytes, access->bytes) &&
            record->access_class.rank != late->access_class.rank && is_issued_after(record, late) &&
            !are_kept_apart_by_locks(&record->access_class, &late->access_class) &&
            shadow->rule(record, late) != NO_CONFLICT)
            return true;
    }
    return false;
}

static void keep_replaced(const struct shadow *shadow, const struct completed_access *access,
                          size_t count) {
    for (const interval_id *id = found.ids; count-- > 0; id++) {
        const struct address_range bytes = shadow->set->nodes[*id].bytes;
        const struct access_record *old = &shadow->records[*id];
        if (ranges_overlap(bytes, access->bytes) && record_repeats(&access->record, old) &&
            knows_more(&access->record, old) && !is_settled(old))
            history_keep(old, ranges_common(bytes, access->bytes), access->record.issue_clock);
    }
}

static NOINLINE void use_history(const struct shadow *shadow, const struct completed_access *access,
                                 size_t count, struct outcome *outcome) {
    if (needs_history(shadow, access, count) && !history_find_races(access, note_race, outcome))
        outcome->has_forgotten = true;
    keep_replaced(shadow, access, count);
}

void shadow_add(const struct shadow *shadow, const struct completed_access *access,
                struct outcome *outcome) {
    const struct address_range bytes = access->bytes;
    outcome->count = 0;
    outcome->has_forgotten = false;
    lock(shadow);
    if (UNLIKELY(shadow->has_history))
        history_fit_budget();
    bool fits = LIKELY(has_room(shadow, 2)) || make_room(shadow, outcome);
    size_t count = intervals_find(
        shadow->set, (struct address_range){bytes.first - (bytes.first > 0), bytes.end + 1},
        &found);
    for (const interval_id *id = found.ids, *end = id + count; id != end; id++) {
        const struct address_range *other = &shadow->set->nodes[*id].bytes;
        const struct access_record *earlier = &shadow->records[*id];
        if (!ranges_overlap(*other, bytes))
            continue;
        enum rule rule = find_conflict(shadow, earlier, access);
        if (UNLIKELY(rule != NO_CONFLICT))
            note_race(outcome, rule, earlier, *other, access);
    }
    if (UNLIKELY(shadow->has_history))
        use_history(shadow, access, count, outcome);
    if (LIKELY(fits))
        insert_record(shadow, access, count);
    unlock(shadow);
}

void shadow_erase(const struct shadow *shadow, struct address_range bytes) {
    lock(shadow);
    for (size_t count = intervals_find(shadow->set, bytes, &found); count-- > 0;)
        drop(shadow, found.ids[count]);
    if (shadow->has_history)
        history_erase(bytes);
    shrink(shadow);
    unlock(shadow);
}

bool shadow_is_large(const struct shadow *shadow) {
    return shadow->head->reserved > nodes_kept(shadow);
}

void shadow_retire(const struct shadow *shadow) {
    lock(shadow);
    /* Held records are not gone through again at each barrier. */
    if (shadow_is_large(shadow) &&
        (!load_relaxed(shadow->head->holds) || shadow->set->count >= shadow->head->tidy_at))
        purge(shadow, SETTLED_UNLESS_HELD);
    if (shadow->has_history && settled_clock)
        history_retire(settled_clock);
    unlock(shadow);
}

void shadow_clear(const struct shadow *shadow) {
    *shadow->set = (struct intervals){0};
    shrink(shadow);
}

uint64_t shadow_hold(const struct shadow *shadow, struct address_range bytes) {
    struct shadow_head *head = shadow->head;
    lock(shadow);
    if (head->holds++)
        bytes = ranges_hull(bytes, head->held);
    head->held = bytes;
    uint64_t losses = head->losses;
    unlock(shadow);
    return losses;
}

void shadow_release(const struct shadow *shadow) {
    shadow->head->holds--;
}

uint64_t shadow_end_of_updates(const struct shadow *shadow, uint64_t address, const tick *since) {
    lock(shadow);
    uint64_t end = 0;
    for (size_t count =
             intervals_find(shadow->set, (struct address_range){address, address + 1}, &found);
         count-- > 0;) {
        const struct access_record *record = &shadow->records[found.ids[count]];
        if (is_update(record) && (!since || record->access_class.epoch == IN_PASSIVE_EPOCH ||
                                  record->time > since[record->access_class.clock_index]))
            end = larger(end, shadow->set->nodes[found.ids[count]].bytes.end);
    }
    unlock(shadow);
    return end;
}

bool shadow_has_store_after(const struct shadow *shadow, struct address_range bytes,
                            uint16_t clock_index, const tick *clock, tick *known) {
    lock(shadow);
    bool has_one = false;
    for (size_t count = intervals_find(shadow->set, bytes, &found); count-- > 0;) {
        const struct access_record *record = &shadow->records[found.ids[count]];
        const uint16_t index = record->access_class.clock_index;
        if (!is_by_program(record) || !record_writes(record) || index == clock_index ||
            clock_is_after(clock, index, record->time))
            continue;
        has_one = true;
        if (known && record->issue_clock)
            clock_join(known, record->issue_clock->times);
        if (known && known[index] < record->time)
            known[index] = record->time;
    }
    unlock(shadow);
    return has_one;
}

bool shadow_pick(const struct shadow *shadow, uint64_t number, struct access_record *record,
                 struct address_range *bytes) {
    lock(shadow);
    const interval_id id = shadow->set->used ? 1 + (interval_id)(number % shadow->set->used) : 0;
    const bool is_there = id && !interval_is_spare(&shadow->set->nodes[id]);
    if (is_there) {
        *record = shadow->records[id];
        *bytes = shadow->set->nodes[id].bytes;
    }
    unlock(shadow);
    return is_there;
}
