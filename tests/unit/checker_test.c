/* Holds the rules against the standard's wording, in random states of a window, legal or not. */
#include "checker/epochs/access.h"
#include "checker/epochs/epochs.h"
#include "report/raw_finding.h"
#include "unit.h"

enum { SIZE = 70, STATES = 20000 };
#define BIT(rule) (UINT64_C(1) << RULE_##rule)

static uint64_t raised;

/* Takes the place of the log. */
void report_finding(const struct raw_finding *raw, const char *format, ...) {
    (void)format;
    raised |= UINT64_C(1) << raw->rule;
}

#define RAISED_BY(check) (raised = 0, (check), raised)

static struct callsite at(enum call call) {
    return (struct callsite){&raised, thread_id(), call};
}

/* A window, and beside it the same facts kept plainly. */
struct state {
    struct window window;
    struct members group;
    bool locked[SIZE], in_group[SIZE];
    bool passive, started, posted;
    enum fence_state fence;
};

static int random_rank(uint64_t *seed) {
    return (int)random_below(seed, 4) * 23; /* across the words of the group's bit set */
}

static void make_random(struct state *state, uint64_t *seed) {
    struct window *window = &state->window;
    window->size = SIZE;
    lock_table_init(&window->locks, SIZE);
    state->fence = random_below(seed, 4);
    if (state->fence != FENCE_NONE)
        window_record_fence(window, at(CALL_Win_fence), state->fence == FENCE_SEALED);
    if (state->fence == FENCE_CONFIRMED)
        window_record_operation(window, at(CALL_Put));
    while (random_below(seed, 3) == 0) {
        int target = random_below(seed, 4) ? random_rank(seed) : ALL_TARGETS;
        struct overlap held;
        assert_true(lock_table_record(&window->locks, target, at(CALL_Win_lock), &held));
        for (int rank = 0; rank < SIZE; rank++)
            state->locked[rank] |= target == rank || target == ALL_TARGETS;
        state->passive = true;
    }
    for (state->started = false; random_below(seed, 3) == 0; state->started = true) {
        int *member = malloc(sizeof *member);
        REQUIRE(member);
        *member = random_rank(seed);
        for (int rank = 0; rank < SIZE; rank++)
            state->in_group[rank] = rank == *member;
        assert_true(members_assign(&state->group, member, 1));
        group_epoch_claim(window, &window->start, at(CALL_Win_start));
        group_epoch_set_members(&window->start, &state->group);
    }
    state->posted = random_below(seed, 3) == 0;
    if (state->posted)
        group_epoch_claim(window, &window->post, at(CALL_Win_post));
}

static void check_operations(struct state *state, int target) {
    struct window *window = &state->window;
    for (int request = 0; request < 2; request++) {
        bool active = state->started ? state->in_group[target] : state->fence >= FENCE_TENTATIVE;
        bool legal = state->locked[target] || (!request && active);
        assert_int_equal(RAISED_BY(check_operation(window, at(CALL_Put), target, request)) == 0,
                         legal);
        bool overlapping =
            state->started && state->fence == FENCE_CONFIRMED; /* told at the start */
        assert_true(legal || overlapping || !operation_is_in_epoch(window, target, request));
    }
    assert_int_equal(RAISED_BY(check_flush(window, at(CALL_Win_flush), target)),
                     state->locked[target] ? 0
                     : state->passive      ? BIT(FLUSH_UNLOCKED_TARGET)
                                           : BIT(FLUSH_OUTSIDE_PASSIVE));
    assert_int_equal(flush_is_in_epoch(window, CALL_Win_flush, target), state->locked[target]);
    assert_int_equal(RAISED_BY(check_operation(window, at(CALL_Put), SIZE, false)),
                     BIT(RANK_INVALID));
    assert_false(operation_is_in_epoch(window, -1, false));
}

static void check_synchronisation(struct state *state, int target) {
    struct window *window = &state->window;
    bool pending = state->fence == FENCE_CONFIRMED;
    bool accessing = state->passive || state->started;
    assert_int_equal(RAISED_BY(check_fence(window, at(CALL_Win_fence), true)),
                     (accessing ? BIT(ACCESS_OVERLAP) : 0) |
                         (state->posted ? BIT(EXPOSURE_OVERLAP) : 0) |
                         (pending ? BIT(NOPRECEDE_VIOLATED) : 0));
    assert_int_equal(fence_overlaps_nothing(window, true), raised == 0);
    assert_int_equal(RAISED_BY(check_lock(window, at(CALL_Win_lock), target)),
                     (state->started || pending ? BIT(ACCESS_OVERLAP) : 0) |
                         (state->posted && target == 0 ? BIT(LOCKED_AND_EXPOSED) : 0));
    assert_true(raised == 0 || !window_is_inactive(window));
    assert_int_equal(RAISED_BY(check_closed(window, at(CALL_Win_free))),
                     (accessing || state->posted ? BIT(FREE_IN_EPOCH) : 0) |
                         (pending ? BIT(FENCE_UNCLOSED) : 0));
    assert_int_equal(RAISED_BY(check_post(window, at(CALL_Win_post), (struct callsite){0})),
                     (pending ? BIT(EXPOSURE_OVERLAP) : 0) |
                         (state->locked[0] ? BIT(LOCKED_AND_EXPOSED) : 0));
    assert_true(raised == 0 || !group_epoch_overlaps_nothing(window));
}

TEST(rules_fire_exactly_where_the_standard_says_and_no_fast_path_hides_one) {
    uint64_t seed = 1;
    for (int i = 0; i < STATES; i++) {
        struct state random = {0};
        make_random(&random, &seed);
        check_operations(&random, random_rank(&seed));
        check_synchronisation(&random, random_rank(&seed));
        lock_table_destroy(&random.window.locks);
        members_destroy(&random.group);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_fire_exactly_where_the_standard_says_and_no_fast_path_hides_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
