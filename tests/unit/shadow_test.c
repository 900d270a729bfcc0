/* The interval tree and the shadow, against lists that forget nothing. */
#include "checker/races/core/checksum.h"
#include "checker/races/core/history.h"
#include "checker/races/core/shadow.h"
#include "state/types/elements.h"
#include "unit.h"

#include <sys/mman.h>

enum { RANKS = 3, BYTES = 48, BASE = 4096, ROOM = 1 << 20 };

static void *zeros(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(memory, MAP_FAILED);
    return memory;
}

static struct shadow new_shadow(void) {
    static struct budget budget;
    budget_size = ROOM;
    budget.taken = 0;
    own_budget = &budget;
    return shadow_in(zeros(ROOM), ROOM, conflict_in_window, &budget);
}

static struct address_range random_range(uint64_t *seed, unsigned span, unsigned longest) {
    uint64_t first = BASE + random_below(seed, span);
    return (struct address_range){first, first + 1 + random_below(seed, longest)};
}

TEST(intervals_are_found_as_in_a_list) {
    enum { MOST = 200 };
    struct intervals *set = zeros(ROOM);
    struct address_range list[MOST + 1] = {{0}};
    uint64_t seed = 1;
    for (int step = 0; step < 20000; step++) {
        interval_id id = 1 + random_below(&seed, MOST);
        struct address_range bytes = random_range(&seed, 1000, step % 7 ? 8 : 300);
        if (!list[id].end) {
            list[intervals_add(set, bytes)] = bytes;
        } else if (step % 3) {
            bytes = step % 2 ? bytes : (struct address_range){list[id].first, list[id].end + 5};
            intervals_change(set, id, list[id] = bytes);
        } else {
            intervals_remove(set, id);
            list[id].end = 0;
        }
        static struct interval_list found;
        struct address_range asked = random_range(&seed, 1000, 20);
        size_t count = intervals_find(set, asked, &found);
        for (size_t i = 0; i < count; i++)
            assert_true(ranges_overlap(list[found.ids[i]], asked));
        for (id = 1; id <= MOST; id++)
            count -= ranges_overlap(list[id], asked);
        assert_int_equal(count, 0);
    }
    munmap(set, ROOM);
}

/* Ranks that complete each access at once, and now and then tell another their clock. */
struct world {
    uint64_t seed;
    tick clocks[RANKS][FIRST_CLOCK_INDEX + RANKS];
    uint64_t steps[RANKS];
};

static struct world new_world(uint64_t seed) {
    struct world world = {.seed = seed};
    clock_shape_choose(RANKS, false, false);
    for (int rank = 0; rank < RANKS; rank++)
        world.clocks[rank][clock_index_of(rank, 0)] = 1;
    return world;
}

static void tell(struct world *world, unsigned teller, unsigned rank) {
    clock_join(world->clocks[rank], world->clocks[teller]);
    world->clocks[teller][clock_index_of((int)teller, 0)]++;
}

static struct completed_access access_by(struct world *world, unsigned rank, uint8_t kind,
                                         struct address_range bytes) {
    uint16_t clock_index = clock_index_of((int)rank, 0);
    uint64_t issued = world->steps[rank] += 2;
    return (struct completed_access){
        bytes,
        {{1, (int32_t)rank, clock_index, kind, .reduction = REDUCE_SUM},
         .time = world->clocks[rank][clock_index],
         .issued = issued,
         .done = issued + 1,
         .issue_clock = snapshot_of(world->clocks[rank])},
        .is_latest = true};
}

static struct completed_access next_arrival(struct world *world) {
    unsigned rank = random_below(&world->seed, RANKS);
    for (unsigned tellings = random_below(&world->seed, 4); tellings > 0; tellings--)
        tell(world, random_below(&world->seed, RANKS), rank);
    uint8_t kind = (uint8_t)random_below(&world->seed, RECORD_LOAD);
    return access_by(world, rank, kind, random_range(&world->seed, BYTES, 6));
}

static bool clash(const struct completed_access *earlier, const struct completed_access *later) {
    const struct access_class *a = &earlier->record.access_class;
    const struct access_class *b = &later->record.access_class;
    return ranges_overlap(earlier->bytes, later->bytes) && a->rank != b->rank &&
           (a->kind != b->kind || a->kind == RECORD_PUT) &&
           later->record.issue_clock->times[a->clock_index] < earlier->record.time;
}

/* Up to the first race, what it has dropped or merged makes no difference. */
TEST(the_first_race_is_found_and_none_before) {
    enum { LONGEST = 64 };
    size_t longest_clean = 0;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        struct world world = new_world(seed);
        struct shadow shadow = new_shadow();
        struct completed_access history[LONGEST];
        size_t count = 0;
        for (bool is_racy = false; !is_racy && count < LONGEST; count++) {
            struct outcome outcome;
            history[count] = next_arrival(&world);
            shadow_add(&shadow, &history[count], &outcome);
            for (size_t i = 0; i < count; i++)
                is_racy |= clash(&history[i], &history[count]);
            assert_int_equal(outcome.count > 0, is_racy);
        }
        longest_clean = count > longest_clean ? count : longest_clean;
        while (count-- > 0)
            snapshot_drop(history[count].record.issue_clock);
        munmap(shadow.head, ROOM);
    }
    assert_true(longest_clean > LONGEST / 2);
    assert_int_equal(snapshot_in_use, 0);
}

static struct shadow new_shadow_with_history(void) {
    struct shadow shadow = new_shadow();
    shadow.is_out_of_order = shadow.has_history = true;
    return shadow;
}

static void free_shadow_with_history(const struct shadow *shadow) {
    shadow_erase(shadow, (struct address_range){0, UINT64_MAX});
    munmap(shadow->head, ROOM);
    assert_int_equal(snapshot_in_use, 0);
}

enum verdict { IS_CLEAN, HAS_RACE, IS_UNKNOWN };

static enum verdict add_and_drop(const struct shadow *shadow, struct completed_access access) {
    struct outcome outcome;
    shadow_add(shadow, &access, &outcome);
    outcome_release(&outcome);
    snapshot_drop(access.record.issue_clock);
    return outcome.count ? HAS_RACE : outcome.has_forgotten ? IS_UNKNOWN : IS_CLEAN;
}

enum { ACCESSES = 96 };

static bool clashes_with_one_of(const struct completed_access *all, const bool *has_arrived,
                                size_t i) {
    for (size_t other = 0; other < ACCESSES; other++)
        if (has_arrived[other] && clash(&all[smaller(i, other)], &all[larger(i, other)]))
            return true;
    return false;
}

/* Each rank's accesses arrive in their order, but those of different ranks in any. */
TEST(an_access_that_arrives_late_finds_its_race) {
    for (uint64_t seed = 0; seed < 1000; seed++) {
        struct world world = new_world(seed);
        struct shadow shadow = new_shadow_with_history();
        struct completed_access all[ACCESSES];
        bool has_arrived[ACCESSES] = {false};
        for (size_t i = 0; i < ACCESSES; i++) {
            all[i] = next_arrival(&world);
            all[i].bytes.end += i % 16 ? 0 : random_below(&world.seed, 200);
        }
        for (size_t left = ACCESSES; left > 0;) {
            const int rank = (int)random_below(&world.seed, RANKS);
            unsigned burst = random_below(&world.seed, ACCESSES / RANKS);
            for (size_t i = 0; i < ACCESSES && burst > 0; i++) {
                if (has_arrived[i] || all[i].record.access_class.rank != rank)
                    continue;
                const bool is_racy = clashes_with_one_of(all, has_arrived, i);
                snapshot_hold(all[i].record.issue_clock);
                assert_int_equal(add_and_drop(&shadow, all[i]), is_racy ? HAS_RACE : IS_CLEAN);
                has_arrived[i] = true;
                burst--;
                left--;
            }
        }
        for (size_t i = 0; i < ACCESSES; i++)
            snapshot_drop(all[i].record.issue_clock);
        free_shadow_with_history(&shadow);
    }
}

TEST(order_that_was_once_assumed_hides_no_later_race) {
    const struct address_range cell = {BASE, BASE + 8};
    struct world world = new_world(0);
    struct shadow shadow = new_shadow_with_history();
    const struct completed_access late = access_by(&world, 2, RECORD_PUT, cell);
    world.clocks[0][AFTER_ALL_UNTIL] = 1;
    assert_int_equal(add_and_drop(&shadow, access_by(&world, 0, RECORD_PUT, cell)), IS_CLEAN);
    world.clocks[0][ROUND] = 1;
    assert_int_equal(add_and_drop(&shadow, access_by(&world, 0, RECORD_PUT, cell)), IS_CLEAN);
    tell(&world, 2, 0);
    assert_int_equal(add_and_drop(&shadow, access_by(&world, 0, RECORD_PUT, cell)), IS_CLEAN);
    assert_int_equal(add_and_drop(&shadow, late), HAS_RACE);
    free_shadow_with_history(&shadow);
}

/* Rank 2's put races with rank 0's first, and arrives after far more than the history has room for.
 */
static enum verdict after_many_turns(bool has_stayed_idle) {
    const struct address_range cell = {BASE, BASE + 8};
    struct world world = new_world(0);
    struct shadow shadow = new_shadow_with_history();
    const struct completed_access late = access_by(&world, 2, RECORD_PUT, cell);
    for (unsigned turn = 0; turn < 50000; turn++) {
        assert_int_equal(add_and_drop(&shadow, access_by(&world, turn % 2, RECORD_PUT, cell)),
                         IS_CLEAN);
        tell(&world, turn % 2, !(turn % 2));
        if (turn == 0 || !has_stayed_idle)
            tell(&world, 2, !(turn % 2));
        assert_true(own_budget->taken < ROOM / 2);
    }
    const enum verdict verdict = add_and_drop(&shadow, late);
    free_shadow_with_history(&shadow);
    return verdict;
}

TEST(a_full_history_keeps_what_an_idle_rank_needs_and_tells_what_it_lacks) {
    assert_int_equal(after_many_turns(true), HAS_RACE);
    assert_int_equal(after_many_turns(false), IS_UNKNOWN);
}

/* Rank 2's put is before all the others, and arrives after the history has given up the first. */
static enum verdict after_many_locked_turns(uint32_t traits, uint32_t late_traits) {
    const struct address_range cell = {BASE, BASE + 8};
    struct world world = new_world(0);
    struct shadow shadow = new_shadow_with_history();
    struct completed_access late = access_by(&world, 2, RECORD_PUT, cell);
    late.record.access_class.traits = late_traits;
    for (unsigned turn = 0; turn < 50000; turn++) {
        tell(&world, 2, 0);
        struct completed_access put = access_by(&world, 0, RECORD_PUT, cell);
        put.record.access_class.traits = traits;
        assert_int_equal(add_and_drop(&shadow, put), IS_CLEAN);
    }
    const enum verdict verdict = add_and_drop(&shadow, late);
    free_shadow_with_history(&shadow);
    return verdict;
}

TEST(only_locks_that_conflict_make_up_for_a_full_history) {
    const uint32_t exclusive = UNDER_LOCK | UNDER_EXCLUSIVE_LOCK;
    assert_int_equal(after_many_locked_turns(exclusive, UNDER_LOCK), IS_CLEAN);
    assert_int_equal(after_many_locked_turns(UNDER_LOCK, exclusive), IS_CLEAN);
    assert_int_equal(after_many_locked_turns(UNDER_LOCK, UNDER_LOCK), IS_UNKNOWN);
    assert_int_equal(after_many_locked_turns(exclusive, 0), IS_UNKNOWN);
}

static bool put_at(const struct shadow *shadow, uint64_t cell, uint64_t step) {
    struct outcome outcome;
    struct completed_access put = {
        {BASE + 8 * cell, BASE + 8 * cell + 8},
        {{.clock_index = FIRST_CLOCK_INDEX}, .time = 1, .issued = 2 * step, .done = 2 * step + 1},
        .is_latest = true};
    shadow_add(shadow, &put, &outcome);
    assert_int_equal(outcome.count, 0);
    return outcome.has_forgotten;
}

TEST(a_sweep_is_one_record) {
    struct shadow shadow = new_shadow();
    for (uint64_t step = 0; step < 100000; step++)
        assert_false(put_at(&shadow, step % 30000, step));
    assert_int_equal(shadow.set->count, 1);
}

TEST(the_cap_is_told_unless_records_can_be_retired) {
    static const tick all_settled[FIRST_CLOCK_INDEX + 1] = {[FIRST_CLOCK_INDEX] = 1};
    for (int is_settled = 0; is_settled < 2; is_settled++) {
        struct shadow shadow = new_shadow();
        settled_clock = is_settled ? all_settled : NULL;
        bool has_forgotten = false;
        for (uint64_t step = 0; step < 3 * (uint64_t)shadow.capacity; step++)
            has_forgotten |= put_at(&shadow, 2 * step, step);
        assert_int_equal(has_forgotten, !is_settled);
    }
    settled_clock = NULL;
}

TEST(checksums_see_each_byte_and_add_up) {
    static unsigned char bytes[103];
    uint64_t at = (uintptr_t)bytes;
    uint64_t seed = 2;
    for (size_t i = 0; i < sizeof bytes; i++) {
        uint64_t before = checksum_of((struct address_range){at, at + sizeof bytes});
        bytes[i] = (unsigned char)(1 + random_below(&seed, 255));
        struct address_range left = {at, at + i};
        struct address_range right = {at + i, at + sizeof bytes};
        uint64_t whole = checksum_of((struct address_range){left.first, right.end});
        assert_int_not_equal(whole, before);
        assert_int_equal(checksum_of(left) + checksum_of(right), whole);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(intervals_are_found_as_in_a_list),
        cmocka_unit_test(the_first_race_is_found_and_none_before),
        cmocka_unit_test(an_access_that_arrives_late_finds_its_race),
        cmocka_unit_test(order_that_was_once_assumed_hides_no_later_race),
        cmocka_unit_test(a_full_history_keeps_what_an_idle_rank_needs_and_tells_what_it_lacks),
        cmocka_unit_test(only_locks_that_conflict_make_up_for_a_full_history),
        cmocka_unit_test(a_sweep_is_one_record),
        cmocka_unit_test(the_cap_is_told_unless_records_can_be_retired),
        cmocka_unit_test(checksums_see_each_byte_and_add_up),
    };
    budget_size = ROOM;
    if (!history_start())
        return 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
