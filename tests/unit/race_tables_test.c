/* The order tree and the set of flags, against plain arrays. */
#include "checker/races/core/budget.h"
#include "checker/races/core/flag_set.h"
#include "checker/races/core/order_tree.h"
#include "unit.h"

#include <string.h>

TEST(positions_are_those_in_a_sorted_array) {
    enum { NODES = 300, ENVELOPE = 50 };
    static struct order_node nodes[NODES];
    static bool is_in[NODES];
    struct order_node *root = NULL;
    uint64_t seed = 1;
    for (unsigned i = 0; i < NODES; i++)
        nodes[i].key = (struct order_key){.envelope = i / ENVELOPE, .serial = i % ENVELOPE};
    for (int step = 0; step < 3000; step++) {
        unsigned changed = random_below(&seed, NODES);
        if (is_in[changed])
            order_remove(&root, &nodes[changed]);
        else
            order_insert(&root, &nodes[changed]);
        is_in[changed] = !is_in[changed];
        size_t position = 0;
        for (int i = 0; i < NODES; i++) {
            assert_int_equal(order_position(root, &nodes[i].key), position);
            if (is_in[i])
                assert_ptr_equal(order_at(root, position++), &nodes[i]);
        }
        assert_null(order_at(root, position));
    }
}

enum { BYTES = 20000, BASE = 4099 };

static struct budget budget;

static struct address_range random_bytes(uint64_t *seed, unsigned longest) {
    uint64_t first = BASE + random_below(seed, BYTES - longest);
    return (struct address_range){first, first + 1 + random_below(seed, longest)};
}

TEST(flags_are_those_in_a_bitmap) {
    static bool is_flag[BASE + BYTES];
    struct flag_set set = {0};
    uint64_t seed = 2;
    budget_size = 1 << 20;
    for (int step = 0; step < 1000; step++) {
        struct address_range added = random_bytes(&seed, step % 20 ? 8 : 200);
        assert_true(flag_set_add(&set, added));
        memset(&is_flag[added.first], true, added.end - added.first);
        struct address_range asked = random_bytes(&seed, 400);
        for (uint64_t end = 0; asked.first < asked.end; asked.first = end) {
            bool found = flag_set_find(&set, asked, &end);
            assert_in_range(end, asked.first + 1, asked.end);
            assert_null(memchr(&is_flag[asked.first], !found, end - asked.first));
            assert_true(end == asked.end || is_flag[end] != found);
        }
    }
    flag_sets_expire();
    assert_false(flag_set_overlaps(&set, (struct address_range){BASE, BASE + BYTES}));
    flag_set_release(&set);
    assert_int_equal(budget.taken, 0);
}

TEST(a_full_set_takes_every_byte_for_a_flag) {
    struct flag_set set = {0};
    budget_size = 1 << 10;
    assert_false(flag_set_add(&set, (struct address_range){BASE, BASE + BYTES}));
    assert_true(flag_set_overlaps(&set, (struct address_range){1, 2}));
    assert_int_equal(budget.taken, 0);
}

int main(void) {
    own_budget = &budget;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(positions_are_those_in_a_sorted_array),
        cmocka_unit_test(flags_are_those_in_a_bitmap),
        cmocka_unit_test(a_full_set_takes_every_byte_for_a_flag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
