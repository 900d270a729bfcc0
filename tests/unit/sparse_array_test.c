/* The sparse array against a plain one, and what a window's tables take in a very large job. */
#include "checker/matching/sync_state.h"
#include "state/locks.h"
#include "state/members.h"
#include "transport/control_channel.h"
#include "unit.h"
#include "util/sparse_array.h"

#include <malloc.h>
#include <string.h>

enum { INDICES = 4096 };

TEST(it_holds_what_a_plain_array_would) {
    for (uint64_t round = 0; round < 100; round++) {
        static uintptr_t plain[INDICES];
        struct sparse_array sparse = {0};
        uint64_t seed = round;
        unsigned stride = 1U << random_below(&seed, 8);
        memset(plain, 0, sizeof plain);
        for (unsigned left = random_below(&seed, 500); left > 0; left--) {
            unsigned index = random_below(&seed, INDICES / stride) * stride;
            plain[index] = random_below(&seed, 4);
            assert_true(sparse_set(&sparse, index, plain[index]));
        }
        for (unsigned index = 0; index < INDICES; index++)
            assert_int_equal(sparse_get(&sparse, index), plain[index]);
        sparse_destroy(&sparse, NULL);
    }
}

static struct sparse_array growing;

static void *write_or_read(void *is_reader) {
    for (unsigned index = 0; index < INDICES; index++) {
        REQUIRE(is_reader || sparse_set(&growing, 3 * index, index + 1));
        while (!sparse_get(&growing, 3 * index))
            sched_yield();
        REQUIRE(sparse_get(&growing, 3 * (index / 2)) == index / 2 + 1);
    }
    return NULL;
}

TEST(readers_lose_nothing_while_it_grows) {
    run_threads(3, write_or_read);
    sparse_destroy(&growing, NULL);
}

/* The channel is not in the core, and nothing here may send. */
void control_channel_enqueue(int to, int kind, const void *payload, size_t size, uint32_t stack) {
    (void)stack;
    (void)payload;
    fail_msg("%zu bytes of kind %d were sent to rank %d", size, kind, to);
}

static size_t heap_in_use(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* For locks, posts and starts with the six neighbours in a grid. It is all kept. */
static size_t bytes_for_neighbours(int side) {
    static struct lock_table locks;
    static struct members members;
    const int ranks = side * side * side;
    const int own = ranks / 2 + side * side / 2 + side / 2;
    const int near[] = {own - 1,    own + 1,           own - side,
                        own + side, own - side * side, own + side * side};
    const struct rank_map rank_map = rank_map_of_run(0, ranks);
    size_t before = heap_in_use();
    struct sync_state *sync = sync_state_open((uint64_t)side, &rank_map, own, true);
    int *group = malloc(sizeof near);
    REQUIRE(sync && group);
    lock_table_init(&locks, ranks);
    members = (struct members){0};
    assert_true(members_assign(&members, memcpy(group, near, sizeof near), COUNT_OF(near)));
    for (size_t i = 0; i < COUNT_OF(near); i++) {
        assert_int_equal(lock_slot_make(&locks, near[i])->target, near[i]);
        assert_int_equal(partner_of(sync, near[i])->rank, near[i]);
        assert_true(members_contain(&members, near[i]) && !members_contain(&members, own));
    }
    return heap_in_use() - before;
}

TEST(a_window_takes_no_more_for_sixteen_million_ranks) {
    size_t usual = bytes_for_neighbours(64);
    assert_in_range(bytes_for_neighbours(256), usual - usual / 8, usual + usual / 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_holds_what_a_plain_array_would),
        cmocka_unit_test(readers_lose_nothing_while_it_grows),
        cmocka_unit_test(a_window_takes_no_more_for_sixteen_million_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
