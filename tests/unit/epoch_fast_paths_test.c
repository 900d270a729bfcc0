/* Holds each inline test on epochs to the rules that a wrapper skips when that test accepts a call.
 * It tries every state of a small window: an accepted call must draw no finding. */
#include "checker/epochs/access.h"
#include "checker/epochs/epochs.h"
#include "report/raw_finding.h"
#include "unit.h"

enum { RANKS = 3, SUBSETS = 1 << RANKS };

/* A post or start has one of the subsets for its group, or else is one of these. */
enum { GROUP_NOT_KNOWN = SUBSETS, NOT_OPEN, GROUP_STATES };

/* The ranks, and two invalid ones on each side. */
enum { FIRST_TARGET = -2, TARGETS = RANKS + 4 };

static int findings;

/* Takes the place of the log. */
void report_finding(const struct raw_finding *raw, const char *format, ...) {
    (void)raw, (void)format;
    findings++;
}

static struct callsite at(enum call call) {
    return (struct callsite){&findings, thread_id(), call};
}

struct example {
    struct window window;
    struct members targets, origins;
    int target;
    bool flag; /* the operation has a request, or the fence asserts MPI_MODE_NOPRECEDE */
    /* Nearly all states have several epochs open. In the shares of accepted and faulty calls, a
     * state without some kind of epoch therefore counts for as much as all those with it. */
    long weight;
};

/* An example's number has one digit for each choice. */
static int next_digit(long *number, int base) {
    int digit = (int)(*number % base);
    *number /= base;
    return digit;
}

static void open_group_epoch(struct window *window, struct group_epoch *epoch,
                             struct members *members, int group) {
    if (group != NOT_OPEN)
        group_epoch_claim(window, epoch, at(CALL_Win_start));
    if (group >= SUBSETS)
        return;
    int *ranks = calloc(RANKS, sizeof *ranks);
    REQUIRE(ranks);
    int count = 0;
    for (int rank = 0; rank < RANKS; rank++)
        if (group >> rank & 1)
            ranks[count++] = rank;
    REQUIRE(members_assign(members, ranks, count));
    group_epoch_set_members(epoch, members);
}

/* Returns false once the number is past the last example. */
static bool make_example(struct example *example, long number) {
    struct window *window = &example->window;
    window->size = RANKS;
    window->rank = 1;
    lock_table_init(&window->locks, RANKS);
    example->target = FIRST_TARGET + next_digit(&number, TARGETS);
    example->flag = next_digit(&number, 2);
    int locked = next_digit(&number, 2 * SUBSETS);
    for (int target = ALL_TARGETS; target < RANKS; target++)
        if (locked >> (target - ALL_TARGETS) & 1)
            REQUIRE(
                lock_table_record(&window->locks, target, at(CALL_Win_lock), &(struct overlap){0}));
    if (next_digit(&number, 2))
        window_record_null_lock(window);
    open_group_epoch(window, &window->start, &example->targets, next_digit(&number, GROUP_STATES));
    open_group_epoch(window, &window->post, &example->origins,
                     SUBSETS - 1 + next_digit(&number, GROUP_STATES - SUBSETS + 1));
    window->fence = (uint8_t)next_digit(&number, FENCE_CONFIRMED + 1);
    window->fence_exposes = next_digit(&number, 2);
    example->weight = (locked ? 1L : 2 * SUBSETS - 1) *
                      (window->start.open ? 1 : GROUP_STATES - 1) * (window->post.open ? 1 : 2);
    return number == 0;
}

/* `try_call` makes the full checks, and returns whether the wrapper would have skipped them. */
static void hold_to_rules(bool (*try_call)(struct example *example)) {
    long accepted = 0;
    long faulted = 0;
    long total = 0;
    for (long number = 0;; number++) {
        struct example example = {0};
        bool exists = make_example(&example, number);
        findings = 0;
        bool is_accepted = exists && try_call(&example);
        lock_table_destroy(&example.window.locks);
        members_destroy(&example.targets);
        members_destroy(&example.origins);
        if (!exists)
            break;
        if (is_accepted && findings)
            fail_msg("example %ld is accepted, but draws a finding", number);
        total += example.weight;
        accepted += is_accepted ? example.weight : 0;
        faulted += findings ? example.weight : 0;
    }
    REQUIRE(total > 0);
    print_message("%ld%% accepted, %ld%% with a finding\n", 100 * accepted / total,
                  100 * faulted / total);
    assert_true(accepted >= total / 100 && faulted >= total / 10);
}

static bool try_operation(struct example *example) {
    struct window *window = &example->window;
    /* A start cancels the fence, and no operation confirms one while a start is open. */
    if (window->start.open && window->fence == FENCE_CONFIRMED)
        return false;
    check_operation(window, at(CALL_Put), example->target, example->flag);
    return operation_is_in_epoch(window, example->target, example->flag);
}

static bool try_first_operation(struct example *example) {
    check_operation(&example->window, at(CALL_Put), example->target, false);
    return operation_confirms_fence(&example->window, example->target);
}

static bool try_flush(struct example *example) {
    enum call call = example->flag ? CALL_Win_flush_local : CALL_Win_flush;
    check_flush(&example->window, at(call), example->target);
    return flush_is_in_epoch(&example->window, call, example->target);
}

static bool try_flush_all_or_sync(struct example *example) {
    check_passive(&example->window, at(example->flag ? CALL_Win_sync : CALL_Win_flush_all));
    return lock_table_is_passive(&example->window.locks);
}

static bool try_fence(struct example *example) {
    check_fence(&example->window, at(CALL_Win_fence), example->flag);
    return fence_overlaps_nothing(&example->window, example->flag);
}

static bool try_start(struct example *example) {
    struct window *window = &example->window;
    struct callsite earlier = group_epoch_claim(window, &window->start, at(CALL_Win_start));
    check_start(window, at(CALL_Win_start), earlier);
    return !earlier.address && group_epoch_overlaps_nothing(window);
}

static bool try_post(struct example *example) {
    struct window *window = &example->window;
    struct callsite earlier = group_epoch_claim(window, &window->post, at(CALL_Win_post));
    check_post(window, at(CALL_Win_post), earlier);
    return !earlier.address && group_epoch_overlaps_nothing(window);
}

static bool try_lock(struct example *example) {
    bool is_one = window_has_rank(&example->window, example->target);
    check_lock(&example->window, at(is_one ? CALL_Win_lock : CALL_Win_lock_all),
               is_one ? example->target : ALL_TARGETS);
    return window_is_inactive(&example->window);
}

TEST(operations) {
    hold_to_rules(try_operation);
    hold_to_rules(try_first_operation);
}

TEST(flushes) {
    hold_to_rules(try_flush);
    hold_to_rules(try_flush_all_or_sync);
}

TEST(fences) {
    hold_to_rules(try_fence);
}

TEST(starts_and_posts) {
    hold_to_rules(try_start);
    hold_to_rules(try_post);
}

TEST(locks) {
    hold_to_rules(try_lock);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(operations), cmocka_unit_test(flushes),
                                       cmocka_unit_test(fences), cmocka_unit_test(starts_and_posts),
                                       cmocka_unit_test(locks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
