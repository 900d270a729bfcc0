/* A hang here is a failure too: CTest's time limit reports it. */
#include "fixups/locks/admission.h"
#include "os/clock.h"
#include "serialiser_fixture.h"

#include <unistd.h>

static pthread_barrier_t barrier;

static void wait_for_all(void) {
    pthread_barrier_wait(&barrier);
}

static void run_with_barrier(int threads, void *(*body)(void *)) {
    pthread_barrier_init(&barrier, NULL, (unsigned)threads);
    run_threads(threads, body);
    pthread_barrier_destroy(&barrier);
}

static void *lock_shared(void *target) {
    lock((int)(intptr_t)target, SHARED);
    return NULL;
}

static void *pass_through_exclusive(void *target) {
    lock((int)(intptr_t)target, EXCLUSIVE);
    unlock((int)(intptr_t)target);
    return NULL;
}

static void *release(void *target) {
    unlock((int)(intptr_t)target);
    return NULL;
}

static void on_another_thread(void *(*body)(void *), int target) {
    pthread_join(start_thread(body, target), NULL);
}

TEST(legal_use_reaches_the_library_unchanged) {
    lock(3, EXCLUSIVE);
    lock(35, SHARED);
    on_another_thread(pass_through_exclusive, 4);
    on_another_thread(release, 3);
    unlock(35);
    lock(ALL_TARGETS, SHARED);
    assert_true(seen.all_held);
    on_another_thread(release, ALL_TARGETS);
    assert_int_equal(seen.locks, 4);
    assert_int_equal(seen.flushes + seen.overlaps, 0);
}

TEST(a_thread_never_waits_for_its_own_lock) {
    lock(1, SHARED);
    assert_int_equal(lock_with(1, SHARED, false), SERIALISER_ALREADY_HELD);
    assert_int_equal(lock_with(ALL_TARGETS, SHARED, false), SERIALISER_ALREADY_HELD);
    assert_int_equal(try_unlock(ALL_TARGETS), SERIALISER_NOT_HELD);
    unlock(1);
    lock(ALL_TARGETS, SHARED);
    assert_int_equal(lock_with(2, EXCLUSIVE, false), SERIALISER_ALREADY_HELD);
    assert_int_equal(try_unlock(2), SERIALISER_NOT_HELD);
    unlock(ALL_TARGETS);
    assert_int_equal(seen.overlaps, 3);
}

TEST(an_unlock_inside_a_shared_epoch_is_a_flush) {
    on_another_thread(lock_shared, 0);
    lock(0, SHARED);
    unlock(0);
    assert_int_equal(seen.flushes, 1);
    assert_int_equal(seen.unlocks, 0);
    unlock(0);
    assert_int_equal(seen.locks, 1);
}

TEST(a_hold_that_may_have_been_handed_over_is_not_called_a_duplicate) {
    on_another_thread(lock_shared, 0);
    lock(0, SHARED);
    on_another_thread(release, 0);
    lock(0, SHARED);
    unlock(0);
    unlock(0);
}

TEST(a_failed_lock_leaves_nothing_behind) {
    seen.failing_target = 5;
    assert_int_equal(lock_with(5, EXCLUSIVE, false), LIBRARY_ERROR);
    on_another_thread(lock_shared, 2);
    on_another_thread(lock_shared, 9);
    assert_int_equal(lock_with(ALL_TARGETS, SHARED, false), LIBRARY_ERROR);
    assert_int_equal(seen.locks - seen.unlocks, 2);
    unlock(2);
    unlock(9);
}

TEST(below_thread_multiple_nobody_waits) {
    serialiser.may_wait = false;
    on_another_thread(lock_shared, 0);
    assert_int_equal(lock_with(0, EXCLUSIVE, false), SERIALISER_CANNOT_WAIT);
    assert_int_equal(seen.last_outcome, SERIALISER_CANNOT_WAIT);
    lock(0, SHARED);
    unlock(0);
    unlock(0);
}

TEST(a_nested_lock_is_refused_what_it_would_wait_for_ever_for) {
    on_another_thread(lock_shared, ALL_TARGETS);
    lock(0, SHARED);
    on_another_thread(release, ALL_TARGETS);
    assert_int_equal(lock_with(1, EXCLUSIVE, false), SERIALISER_BEHIND_NESTED_LOCK);
    unlock(0);

    /* From now on a lock_all is spread, and the same steps work. */
    on_another_thread(lock_shared, ALL_TARGETS);
    lock(0, SHARED);
    on_another_thread(release, ALL_TARGETS);
    assert_false(library_covers(1));
    lock(1, EXCLUSIVE);
    unlock(0);
    unlock(1);
}

TEST(a_thread_behind_a_nested_lock_is_refused_in_the_end) {
    lock(ALL_TARGETS, SHARED);
    on_another_thread(lock_shared, 0);
    unlock(ALL_TARGETS);
    assert_int_equal(lock_with(1, EXCLUSIVE, false), SERIALISER_BEHIND_NESTED_LOCK);
    assert_int_equal(seen.last_outcome, SERIALISER_BEHIND_NESTED_LOCK);
    unlock(0);
}

TEST(nocheck_is_dropped_once_a_thread_did_not_assert_it) {
    assert_int_equal(lock_with(0, SHARED, true), 0);
    assert_true(seen.last_was_nocheck);
    on_another_thread(lock_shared, 0);
    assert_int_equal(seen.last_outcome, SERIALISER_ADMITTED_UNLOCKED);
    unlock(0);
    unlock(0);
    assert_int_equal(lock_with(0, SHARED, true), 0);
    assert_false(seen.last_was_nocheck);
    unlock(0);
}

TEST(a_waiter_keeps_the_library_progressing) {
    lock(0, EXCLUSIVE);
    pthread_t waiter = start_thread(pass_through_exclusive, 0);
    while (seen.progress < 3)
        usleep(1000);
    unlock(0);
    pthread_join(waiter, NULL);
    assert_int_equal(seen.locks, 2);
}

static void *meet_inside(void *index) {
    for (int round = 0; round < 300; round++) {
        /* All on one target, all on lock_all, and then mixed. */
        bool all = round >= 200 ? ((intptr_t)index + round) % 2 : round >= 100;
        lock(all ? ALL_TARGETS : 7, SHARED);
        wait_for_all();
        REQUIRE(library_covers(all ? TARGETS - 1 : 7));
        unlock(all ? ALL_TARGETS : 7);
    }
    return NULL;
}

TEST(threads_may_meet_inside_shared_epochs) {
    run_with_barrier(4, meet_inside);
    assert_true(seen.overlaps >= 300);
}

static void *hold_while_lock_all_waits(void *index) {
    if ((intptr_t)index == 0)
        lock(0, EXCLUSIVE);
    wait_for_all();
    if ((intptr_t)index == 1) {
        lock(ALL_TARGETS, SHARED);
        unlock(ALL_TARGETS);
        return NULL;
    }
    while (load_relaxed(seen.progress) < 5) /* until the lock_all is long overdue */
        usleep(1000);
    on_another_thread(pass_through_exclusive, 1);
    pass_through_exclusive((void *)2);
    unlock(0);
    return NULL;
}

TEST(a_waiting_lock_all_does_not_block_those_whom_its_holder_needs) {
    run_with_barrier(2, hold_while_lock_all_waits);
    assert_int_equal(seen.overlaps, 1);
}

static _Atomic bool stop;

static void *overlap_for_ever(void *index) {
    while (!stop) {
        lock(0, SHARED);
        usleep(3000 + 700 * (unsigned)(intptr_t)index);
        unlock(0);
        stop = load_relaxed(seen.unlocks) >= 5;
    }
    return NULL;
}

TEST(overlapping_shared_epochs_still_end_so_that_other_processes_get_in) {
    stop = false;
    run_threads(6, overlap_for_ever);
    assert_true(seen.flushes > 0);
}

static void *hog(void *target) {
    while (!stop) {
        lock((int)(intptr_t)target, EXCLUSIVE);
        usleep(300);
        unlock((int)(intptr_t)target);
    }
    return NULL;
}

TEST(threads_that_relock_at_once_starve_nobody) {
    stop = false;
    pthread_t hogs[] = {start_thread(hog, 0), start_thread(hog, 0), start_thread(hog, 1),
                        start_thread(hog, 2)};
    /* On a busy machine the hogs may be kept off the processor for many rounds. */
    for (int round = 0; round < (load_relaxed(seen.overlaps) < 20 ? 20000 : 20); round++) {
        usleep(1000);
        lock(round % 2 ? ALL_TARGETS : 0, SHARED);
        unlock(round % 2 ? ALL_TARGETS : 0);
    }
    stop = true;
    for (size_t i = 0; i < COUNT_OF(hogs); i++)
        pthread_join(hogs[i], NULL);
    assert_true(seen.overlaps >= 20);
}

enum { BUSY_TARGETS = 3, STRESS_THREADS = 6, STRESS_ROUNDS = 4000 };
static long cells[BUSY_TARGETS]; /* plain, so that ThreadSanitizer checks the exclusion */
static _Atomic long writes;

static void use(int target, enum held mode, bool linger) {
    REQUIRE(mode == EXCLUSIVE ? load_relaxed(seen.held[target]) == EXCLUSIVE
                              : library_covers(target));
    long before = cells[target];
    if (linger) /* long enough for others to join */
        usleep(mode == EXCLUSIVE ? 1 : 1000);
    REQUIRE(cells[target] == before);
    if (mode == EXCLUSIVE) {
        cells[target] = before + 1;
        COUNT(writes);
    }
}

static void *lock_at_random(void *index) {
    uint64_t seed = 1 + (uint64_t)(intptr_t)index;
    for (int round = 0; round < STRESS_ROUNDS; round++) {
        int target = (int)random_below(&seed, BUSY_TARGETS);
        bool all = random_below(&seed, 5) == 0;
        enum held mode = !all && random_below(&seed, 2) ? EXCLUSIVE : SHARED;
        REQUIRE(lock_with(all ? ALL_TARGETS : target, mode, random_below(&seed, 50) == 0) == 0);
        use(target, mode, random_below(&seed, 20) == 0);
        /* A second lock, in ascending order as a careful program would take it. */
        if (mode == EXCLUSIVE && target + 1 < BUSY_TARGETS && random_below(&seed, 4) == 0) {
            lock(target + 1, EXCLUSIVE);
            use(target + 1, EXCLUSIVE, false);
            unlock(target + 1);
        }
        unlock(all ? ALL_TARGETS : target);
    }
    return NULL;
}

TEST(random_locking_keeps_every_exclusion) {
    run_threads(STRESS_THREADS, lock_at_random);
    assert_int_equal(cells[0] + cells[1] + cells[2], writes);
    assert_true(seen.overlaps > 0 && seen.flushes > 0);
}

TEST(backing_off_is_rare_yet_long_enough_for_any_holder) {
    uint64_t shut = 0;
    for (uint64_t age = 0; age < 20 * SECOND; age += 10 * MICROSECOND) {
        shut += serialiser_backs_off(age, 0) ? 10 * MICROSECOND : 0;
        assert_true(shut <= age * 2 / 5);
        assert_false(serialiser_backs_off(age, age));
    }
    for (uint64_t hold = MILLISECOND; hold < 1000 * SECOND; hold = hold * 5 / 4) {
        bool drains = false;
        for (uint64_t age = 0; age <= 10 * hold; age += hold / 16)
            drains |=
                serialiser_backs_off(age, hold) && serialiser_backs_off(age + hold * 7 / 8, hold);
        assert_true(drains);
    }
}

#define SERIALISER_TEST(name)                                                                      \
    cmocka_unit_test_setup_teardown(name, set_up_serialiser, check_serialiser_is_idle)

int main(void) {
    const struct CMUnitTest tests[] = {
        SERIALISER_TEST(legal_use_reaches_the_library_unchanged),
        SERIALISER_TEST(a_thread_never_waits_for_its_own_lock),
        SERIALISER_TEST(an_unlock_inside_a_shared_epoch_is_a_flush),
        SERIALISER_TEST(a_hold_that_may_have_been_handed_over_is_not_called_a_duplicate),
        SERIALISER_TEST(a_failed_lock_leaves_nothing_behind),
        SERIALISER_TEST(below_thread_multiple_nobody_waits),
        SERIALISER_TEST(a_nested_lock_is_refused_what_it_would_wait_for_ever_for),
        SERIALISER_TEST(a_thread_behind_a_nested_lock_is_refused_in_the_end),
        SERIALISER_TEST(nocheck_is_dropped_once_a_thread_did_not_assert_it),
        SERIALISER_TEST(a_waiter_keeps_the_library_progressing),
        SERIALISER_TEST(threads_may_meet_inside_shared_epochs),
        SERIALISER_TEST(a_waiting_lock_all_does_not_block_those_whom_its_holder_needs),
        SERIALISER_TEST(overlapping_shared_epochs_still_end_so_that_other_processes_get_in),
        SERIALISER_TEST(threads_that_relock_at_once_starve_nobody),
        SERIALISER_TEST(random_locking_keeps_every_exclusion),
        cmocka_unit_test(backing_off_is_rare_yet_long_enough_for_any_holder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
