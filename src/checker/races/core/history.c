#include "checker/races/core/history.h"

#include "checker/races/core/budget.h"
#include "checker/races/core/intervals.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { SHARE_OF_BUDGET = 4, SMALL_HISTORY = 1 << 18, AGE_CLASSES = 65 };

struct version {
    struct address_range bytes;
    struct access_record record;
    struct clock_snapshot *successor;
    bool pays_for_successor; /* its own clock is mostly an earlier version's successor */
    uint8_t age_class;
};

/* Versions of one class on much the same bytes. Their times and clocks only grow, so those that
 * are unordered with an access lie in a row. */
struct series {
    struct version *versions;
    size_t count;
    size_t room;
};

static struct intervals *extents;
static struct series *all_series; /* by the id of their extent */
static struct interval_list found;
static size_t size; /* as charged to the budget */

/* An access up to this time at its index may race with a version that was given up. */
static tick lost_until[FIRST_CLOCK_INDEX + MOST_CLOCK_ENTRIES];

/* A series with its first version is charged several times the size of an extent or a series. */
bool history_start(void) {
    char *memory = budget_map();
    if (!memory)
        return false;
    extents = (void *)memory;
    all_series = (void *)(memory + budget_size / 2);
    budget_make_room = history_fit_budget;
    return true;
}

static void charge(size_t bytes) {
    size += bytes;
    budget_overdraw(own_budget, bytes);
}

static void refund(size_t bytes) {
    size -= bytes;
    budget_give_back(own_budget, bytes);
}

static size_t size_of_series(size_t room) {
    return room ? sizeof(struct interval) + sizeof(struct series) + room * sizeof(struct version)
                : 0;
}

static size_t size_of_clock(const struct version *version) {
    return version->pays_for_successor ? clock_bytes() : 0;
}

static bool resize(struct series *series, size_t room) {
    struct version *versions = realloc(series->versions, room * sizeof *versions);
    if (!versions)
        return false;
    refund(size_of_series(series->room));
    charge(size_of_series(room));
    *series = (struct series){versions, series->count, room};
    return true;
}

static void trim(interval_id id) {
    struct series *series = &all_series[id];
    if (series->count) {
        resize(series, series->count);
        return;
    }
    refund(size_of_series(series->room));
    free(series->versions);
    *series = (struct series){0};
    intervals_remove(extents, id);
}

/* Ranges fall into few groups around an address, however many different ones cover it. */
static bool are_much_the_same(struct address_range a, struct address_range b) {
    const int bits = __builtin_clzll(a.end - a.first);
    return bits == __builtin_clzll(b.end - b.first) && (a.first ^ b.first) >> (63 - bits) == 0;
}

/* Widens the extent of the series that it returns. */
static interval_id series_to_continue(const struct access_record *record,
                                      struct address_range bytes) {
    for (size_t count = intervals_find(extents, bytes, &found); count-- > 0;) {
        const interval_id id = found.ids[count];
        const struct version *last = &all_series[id].versions[all_series[id].count - 1];
        if (are_much_the_same(last->bytes, bytes) && record_repeats(record, &last->record) &&
            !knows_more(&last->record, record)) {
            intervals_change(extents, id, ranges_hull(extents->nodes[id].bytes, bytes));
            return id;
        }
    }
    return intervals_add(extents, bytes);
}

/* Only an access whose completion the successor has learnt of can race with the version alone. */
static bool is_news_at(const struct version *version, int index) {
    return version->successor->times[index] > version->record.issue_clock->times[index];
}

static void note_loss(const struct version *version) {
    for (int i = FIRST_CLOCK_INDEX; i < clock_shape.first_process_time; i++)
        if (is_news_at(version, i) && lost_until[i] < version->successor->times[i])
            lost_until[i] = version->successor->times[i];
}

void history_keep(const struct access_record *record, struct address_range bytes,
                  struct clock_snapshot *successor) {
    static const struct clock_snapshot *last_successor;
    const struct version version = {bytes, *record, successor,
                                    .pays_for_successor = successor != last_successor};
    const interval_id id = series_to_continue(record, bytes);
    struct series *series = &all_series[id];
    if (series->count == series->room && !resize(series, series->room + series->room / 2 + 1)) {
        trim(id);
        note_loss(&version);
        return;
    }
    series->versions[series->count++] = version;
    snapshot_hold(record->issue_clock);
    last_successor = snapshot_hold(successor);
    charge(size_of_clock(&version));
    history_fit_budget();
}

typedef bool version_test(struct version *version, void *context);

static void remove_from_series(interval_id id, version_test *goes, void *context) {
    struct series *series = &all_series[id];
    const size_t count = series->count;
    series->count = 0;
    for (struct version *each = series->versions; each < series->versions + count; each++) {
        if (!goes(each, context)) {
            series->versions[series->count++] = *each;
            continue;
        }
        snapshot_drop(each->record.issue_clock);
        snapshot_drop(each->successor);
        refund(size_of_clock(each));
    }
    if (series->count < count)
        trim(id);
}

static void remove_versions(version_test *goes, void *context) {
    const uint32_t used = extents->used;
    for (interval_id id = 1; id <= used; id++)
        if (all_series[id].count)
            remove_from_series(id, goes, context);
    if (!extents->count)
        madvise(extents, budget_size, MADV_DONTNEED);
}

/* Ranks send their records every few ticks, so a version is wanted least once all the ranks that it
 * is kept for have moved far on. It stays for as long as one of them is idle. */
struct ages {
    tick latest[FIRST_CLOCK_INDEX + MOST_CLOCK_ENTRIES];
    size_t sizes[AGE_CLASSES]; /* of the versions whose age has that many bits */
    unsigned first_to_go;
};

static void visit_versions(void (*visit)(struct version *, struct ages *), struct ages *ages) {
    for (interval_id id = 1; id <= extents->used; id++)
        for (size_t i = 0; i < all_series[id].count; i++)
            visit(&all_series[id].versions[i], ages);
}

static void note_latest(struct version *version, struct ages *ages) {
    clock_join(ages->latest, version->successor->times);
}

static void note_age(struct version *version, struct ages *ages) {
    uint64_t age = UINT64_MAX;
    for (int i = FIRST_CLOCK_INDEX; i < clock_shape.first_process_time; i++)
        if (is_news_at(version, i))
            age = smaller(age, (uint64_t)(ages->latest[i] - version->successor->times[i]));
    version->age_class = (uint8_t)(age ? 64 - __builtin_clzll(age) : 0);
    ages->sizes[version->age_class] += size_of_series(1) + size_of_clock(version);
}

static bool is_given_up(struct version *version, void *ages) {
    if (version->age_class < ((const struct ages *)ages)->first_to_go)
        return false;
    note_loss(version);
    return true;
}

/* Keeps the youngest versions, up to that size. */
static COLD void cut_down_to(size_t most) {
    static struct ages ages;
    memset(&ages, 0, sizeof ages);
    visit_versions(note_latest, &ages);
    visit_versions(note_age, &ages);
    for (size_t kept = 0;
         ages.first_to_go < AGE_CLASSES && (kept += ages.sizes[ages.first_to_go]) <= most;)
        ages.first_to_go++;
    remove_versions(is_given_up, &ages);
}

/* The shadows' clocks are not charged, and must fit in what is left. */
void history_fit_budget(void) {
    if (size > budget_size / SHARE_OF_BUDGET ||
        (size && size + snapshot_in_use > budget_left(own_budget)))
        cut_down_to(size / 2);
}

/* The position of the first version that had not completed before the access was issued. */
static size_t first_not_before(const struct series *series, const struct access_record *access) {
    const uint16_t index = series->versions->record.access_class.clock_index;
    size_t low = 0;
    for (size_t high = series->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (clock_is_after(access->issue_clock->times, index, series->versions[middle].record.time))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NULL if there is none. Assumed order ends with a round, so it cannot end the search. */
static const struct version *first_concurrent(const struct series *series,
                                              const struct completed_access *access) {
    const struct access_record *record = &access->record;
    for (const struct version *each = series->versions + first_not_before(series, record);
         each < series->versions + series->count &&
         each->record.issue_clock->times[record->access_class.clock_index] < record->time;
         each++)
        if (ranges_overlap(each->bytes, access->bytes) && are_concurrent(&each->record, record))
            return each;
    return NULL;
}

bool history_find_races(const struct completed_access *access, race_taker *take,
                        struct outcome *outcome) {
    const struct access_record *record = &access->record;
    for (size_t count = intervals_find(extents, access->bytes, &found); count-- > 0;) {
        const struct series *series = &all_series[found.ids[count]];
        const struct access_record *any = &series->versions->record;
        const enum rule rule = any->access_class.rank == record->access_class.rank
                                   ? NO_CONFLICT
                                   : conflict_in_window(any, record);
        const struct version *racing =
            rule == NO_CONFLICT ? NULL : first_concurrent(series, access);
        if (racing)
            take(outcome, rule, &racing->record, racing->bytes, access);
    }
    return record->time > lost_until[record->access_class.clock_index];
}

static bool overlaps(struct version *version, void *bytes) {
    return ranges_overlap(version->bytes, *(const struct address_range *)bytes);
}

void history_erase(struct address_range bytes) {
    for (size_t count = intervals_find(extents, bytes, &found); count-- > 0;)
        remove_from_series(found.ids[count], overlaps, &bytes);
}

static bool is_covered(struct version *version, void *arrived) {
    return clock_covers(*(const tick **)arrived, version->successor->times);
}

void history_retire(const tick *arrived) {
    if (size > SMALL_HISTORY)
        remove_versions(is_covered, (void *)&arrived);
}
