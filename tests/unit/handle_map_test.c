#include "unit.h"
#include "util/handle_map.h"

/* More handles than slots, so that some are found only in the table behind them. */
enum { HANDLES = 3 << HANDLE_SLOT_BITS, THREADS = 4 };

static struct handle_map map;
static char records[HANDLES][2];

static void *agree_with_an_array(void *index) {
    static void *expected[HANDLES];
    uint64_t seed = (uint64_t)(intptr_t)index;
    for (int step = 0; step < 60000; step++) {
        unsigned which =
            random_below(&seed, HANDLES / THREADS) * THREADS + (unsigned)(intptr_t)index;
        uintptr_t handle = 0x5600000 + 64 * (uintptr_t)which;
        void *record = &records[which][random_below(&seed, 2)];
        if (random_below(&seed, 2)) {
            REQUIRE(handle_map_insert(&map, handle, record));
            expected[which] = record;
        } else {
            handle_map_remove(&map, handle, record);
            expected[which] = expected[which] == record ? NULL : expected[which];
        }
        REQUIRE(handle_map_find(&map, handle) == expected[which]);
    }
    return NULL;
}

static void count(void *record, void *total) {
    (void)record;
    ++*(int *)total;
}

TEST(threads_find_their_own_handles_while_others_come_and_go) {
    run_threads(THREADS, agree_with_an_array);
    int live = 0;
    handle_map_visit(&map, count, &live);
    assert_true(live > 1 << HANDLE_SLOT_BITS);
    assert_null(handle_map_find(&map, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_find_their_own_handles_while_others_come_and_go)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
